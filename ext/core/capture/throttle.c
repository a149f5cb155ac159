#include "capture/throttle.h"

#include "base/random.h"

#define DEFAULT_PERIOD (10 * INP_MILLISECOND)

/* This much overrun lowers nothing, since the first samples have many names to copy. */
#define ALLOWANCE (5 * INP_MILLISECOND)

/* The signal itself costs about this much. */
#define LEAST_DEAR (20 * INP_MICROSECOND)

/* After a sample that looked dear, this many are timed by the CPU clock. That is a system call, and
 * on a crowded core it lets the scheduler preempt the handler. */
enum { SUSPECTED_SAMPLES = 64 };

/* The program gets this many times the CPU time of its samples. Who asks for a higher rate accepts
 * a higher cost. The kernel's part is not measured, and needs room under the default's 5%. */
static uint64_t program_share(const inp_timer_plan *plan) {
    return plan->period >= DEFAULT_PERIOD ? 33 : plan->period >= INP_MILLISECOND ? 10 : 4;
}

static bool is_dear(const inp_timer_plan *plan, uint64_t cost) {
    return cost > LEAST_DEAR && cost * program_share(plan) > plan->period / 4;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* A total can be out by the last window. So that is kept to a small part of the time so far, unless
 * the overrun goes on growing. */
static uint64_t longest_window(const inp_throttle *throttle, uint64_t excess) {
    return larger(larger(50 * INP_MILLISECOND, throttle->admitted / 10), 2 * excess);
}

/* A window makes up for half of the overrun, so it follows the cost up and down within a few
 * samples. */
static void begin_window(inp_throttle *throttle, const inp_timer_plan *plan) {
    uint64_t excess = throttle->overrun > ALLOWANCE ? throttle->overrun - ALLOWANCE : 0;
    uint64_t window = excess / 2 * program_share(plan);
    if (window > longest_window(throttle, excess)) window = longest_window(throttle, excess);
    throttle->window = window > plan->period ? window : 0;
    throttle->position = 0;
    if (throttle->window) throttle->point = inp_random_below(&throttle->random, window);
}

static void reduce_overrun(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t time) {
    uint64_t earned = time / program_share(plan);
    throttle->overrun -= earned < throttle->overrun ? earned : throttle->overrun;
}

/* Moves on by `time`, and returns the window's length if that passes the window's point. */
static uint64_t advance(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t time) {
    uint64_t from = throttle->position;
    throttle->position += time;
    reduce_overrun(throttle, plan, time);
    return from <= throttle->point && throttle->point < throttle->position ? throttle->window : 0;
}

uint64_t inp_throttle_admit(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t weight) {
    uint64_t due = 0, left = throttle->window - throttle->position;
    throttle->admitted += weight;
    if (throttle->window && weight >= left) {
        due = advance(throttle, plan, left);
        weight -= left;
        begin_window(throttle, plan);
    }
    if (weight < throttle->window) return due + advance(throttle, plan, weight);
    if (throttle->overrun) reduce_overrun(throttle, plan, weight);
    throttle->window = 0;
    return due + weight;
}

static void charge(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t cost) {
    throttle->overrun += cost;
    if (!throttle->window) begin_window(throttle, plan);
}

inp_stopwatch inp_throttle_begin(const inp_throttle *throttle) {
    bool reads_cpu = throttle->suspicion > 0 || !throttle->has_timed;
    return (inp_stopwatch){inp_monotonic_time(), reads_cpu ? inp_thread_cpu(0) : 0};
}

/* The wall clock is cheap, but it also runs while the thread is preempted. So it only marks a
 * sample as suspect, and the CPU clock judges the next ones. */
uint64_t inp_throttle_end(inp_throttle *throttle, const inp_timer_plan *plan, inp_stopwatch start) {
    throttle->has_timed = true;
    throttle->suspicion -= throttle->suspicion > 0;
    uint64_t elapsed = inp_monotonic_time() - start.wall;
    if (!is_dear(plan, elapsed)) return 0;
    uint64_t cost = start.cpu ? inp_thread_cpu(0) - start.cpu : 0;
    /* Cold caches make many a sample a little dear, so suspicion takes twice that. */
    if (is_dear(plan, (start.cpu ? cost : elapsed) / 2)) throttle->suspicion = SUSPECTED_SAMPLES;
    if (!is_dear(plan, cost)) return 0;
    throttle->random += start.wall;
    charge(throttle, plan, cost);
    return cost;
}

void inp_throttle_charge_drain(inp_throttle *throttle, const inp_timer_plan *plan, uint64_t cost) {
    if (plan->period >= DEFAULT_PERIOD && is_dear(plan, cost)) charge(throttle, plan, cost);
}
