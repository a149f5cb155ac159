#include "timers/capture/timer_signal.h"

#include <errno.h>

#include "timers/capture/pending_signal.h"
#include "timers/capture/perf_event.h"
#include "timers/capture/usage.h"

/* The kernel's timer interrupts at this period for as long as the thread stays in the kernel. */
#define SHORTEST_FIRST_PERIOD (20 * INP_MICROSECOND)

/* Returns a period 0.4 to 1.6% off the one asked for, so that periodic work is seen in all its
 * phases. It is whole microseconds, as the recording keeps it. */
static uint64_t steady_period(const inp_timer *timer, const inp_timer_plan *plan) {
    uint64_t period = plan->period - plan->period * (40 + (timer->random >> 40) % 120) / 10000;
    return period - period % INP_MICROSECOND;
}

static void open_perf(inp_timer *timer, const inp_timer_plan *plan, inp_perf_state state) {
    inp_perf_event_close(&timer->perf_page);
    bool once = state == INP_PERF_FIRST;
    uint64_t period = steady_period(timer, plan);
    timer->perf_period = once ? SHORTEST_FIRST_PERIOD + timer->random % period : period;
    timer->perf = state;
    if (!inp_perf_event_open(timer->perf_period, once, plan->signal, &timer->perf_page))
        timer->perf = errno == EAGAIN ? INP_PERF_WANTED : INP_PERF_OFF;
    timer->weighed_to = inp_thread_cpu(0);
}

void inp_timer_begin_perf(inp_timer *timer, const inp_timer_plan *plan) {
    timer->system_weighed_to = inp_thread_system_cpu(0);
    open_perf(timer, plan, INP_PERF_FIRST);
    if (!timer->has_fired) timer->accounted_to = timer->weighed_to;
}

/* Tells whether the first period ran out in the kernel, where the event is silent and goes round
 * again. The tick timer stands for that time. */
static bool first_period_was_missed(const inp_timer *timer) {
    return inp_thread_cpu(0) - timer->weighed_to >= 2 * timer->perf_period;
}

static uint64_t weigh_perf(inp_timer *timer, const inp_timer_plan *plan) {
    if (timer->perf == INP_PERF_STEADY) return timer->perf_period;
    if (timer->perf != INP_PERF_FIRST) return 0;
    bool missed = first_period_was_missed(timer);
    open_perf(timer, plan, INP_PERF_STEADY);
    return missed ? 0 : steady_period(timer, plan);
}

/* Beside a perf event, a tick counts only if it found the thread in the kernel. */
static uint64_t weigh_system_time(inp_timer *timer, const inp_timer_plan *plan) {
    /* The one signal of the first event is dropped if it comes while a tick's is pending. */
    if (timer->perf == INP_PERF_FIRST && first_period_was_missed(timer))
        open_perf(timer, plan, INP_PERF_STEADY);
    uint64_t now = inp_thread_system_cpu(0);
    if (now <= timer->system_weighed_to) return 0;
    int64_t weight = (int64_t)(now - timer->system_weighed_to);
    timer->system_weighed_to = now;

    /* Ticks miss some of the kernel's time, such as that of waking up, and all of them can miss a
     * thread on a busy machine. So the total is kept within two ticks of the thread's clock,
     * or two periods if those are longer. A lead that chance cannot explain is stolen time. */
    uint64_t clock = inp_thread_cpu(0);
    int64_t deficit = (int64_t)(clock - timer->accounted_to),
            slack = 2 * (int64_t)inp_timer_tick_period(plan);
    int64_t longest_lead = slack + 4 * (int64_t)plan->period;
    if (deficit < -longest_lead) timer->accounted_to = clock + (uint64_t)longest_lead;
    weight = weight < deficit - slack   ? deficit - slack
             : weight > deficit + slack ? deficit + slack
                                        : weight;
    return weight > 0 ? (uint64_t)weight : 0;
}

/* Where ticks come more often than samples are wanted, only some of them become one. */
static uint64_t thin_ticks(inp_timer *timer, const inp_timer_plan *plan, uint64_t weight) {
    if (plan->period <= plan->tick) return weight;
    uint64_t all = timer->ticks_carried + weight;
    timer->ticks_carried = all % plan->period;
    return all - timer->ticks_carried;
}

uint64_t inp_timer_first_interval(const inp_timer *timer, const inp_timer_plan *plan) {
    uint64_t interval = inp_timer_interval(plan);
    bool is_random = plan->kind == INP_TIMER_THREAD && interval > plan->tick;
    return is_random ? 1 + timer->random % interval : interval / 2;
}

/* Signals merge during a long system call, and ITIMER_PROF does not say how many. */
static uint64_t count_ticks(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal) {
    uint64_t interval = inp_timer_interval(plan);
    if (signal->si_code == SI_TIMER) return interval * (1 + (uint64_t)signal->si_overrun);
    uint64_t now = inp_thread_system_cpu(0), before = timer->system_weighed_to;
    timer->system_weighed_to = now;
    return now > before + interval + plan->tick ? now - before : interval;
}

/* Chance keeps the weights within two intervals of the clock. A larger deficit is a drift, and is
 * corrected faster. */
static int64_t correction(int64_t deficit, int64_t interval) {
    int64_t usual = 2 * interval;
    int64_t drift = deficit > usual ? deficit - usual : deficit < -usual ? deficit + usual : 0;
    return deficit / 8 + drift / 2;
}

/* If the thread has slept, a sample weighs the ticks that it stands for, and not the CPU time since
 * the last one: that is longer for a tick late in a burst of work, and so would favour long
 * requests over short ones. The clock corrects the total through later samples, whose stacks have
 * nothing to do with the error. */
static uint64_t weigh_all_time(inp_timer *timer, const inp_timer_plan *plan,
                               const siginfo_t *signal) {
    enum { LONGEST_GAP_BY_CHANCE = 7 };
    int64_t interval = (int64_t)inp_timer_interval(plan);
    int64_t counted = (int64_t)count_ticks(timer, plan, signal);
    uint64_t now = inp_thread_cpu(0);
    int64_t passed = now > timer->weighed_to ? (int64_t)(now - timer->weighed_to) : 0;
    int64_t deficit = (int64_t)(now - timer->accounted_to) - passed;
    uint64_t waits = inp_thread_own_waits();
    bool goes_by_clock = (timer->has_fired && waits == timer->waits) ||
                         passed - counted > LONGEST_GAP_BY_CHANCE * interval;
    int64_t weight = (goes_by_clock ? passed : counted) + correction(deficit, interval);
    if (goes_by_clock)
        timer->discount = 0; /* What has passed is without a sample's cost already. */
    timer->waits = waits;
    timer->weighed_to = now;
    timer->counted += (uint64_t)counted;

    /* The first signal comes early and weighs a whole interval. That makes up for threads which end
     * before theirs, and for the time after a thread's last, so it is no error. */
    if (!timer->has_fired)
        timer->accounted_to -= (uint64_t)interval - inp_timer_first_interval(timer, plan);
    timer->has_fired = true;
    int64_t least = passed < interval / 8 ? passed : interval / 8;
    return (uint64_t)(weight > least ? weight : least);
}

static uint64_t weigh_tick(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal) {
    if (atomic_exchange(&timer->start_afresh, false)) {
        timer->weighed_to = timer->accounted_to = inp_thread_cpu(0);
        timer->system_weighed_to = inp_thread_system_cpu(0);
        timer->has_fired = true;
        return 0;
    }
    if (timer->perf >= INP_PERF_FIRST) return weigh_system_time(timer, plan);
    uint64_t weight = weigh_all_time(timer, plan, signal);
    if (timer->perf == INP_PERF_WANTED) inp_timer_begin_perf(timer, plan);
    return weight;
}

static uint64_t weigh(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal) {
    switch (signal->si_code) {
    case POLL_IN:
    case POLL_HUP:
        return weigh_perf(timer, plan);
    case SI_TIMER:
        return signal->si_value.sival_int == INP_TIMER_SIGNAL_VALUE
                   ? weigh_tick(timer, plan, signal)
                   : 0;
    case SI_KERNEL:
        return plan->kind == INP_TIMER_ITIMER ? weigh_tick(timer, plan, signal) : 0;
    default:
        return 0;
    }
}

static bool is_from_perf(const siginfo_t *signal) {
    return signal->si_code == POLL_IN || signal->si_code == POLL_HUP;
}

uint64_t inp_timer_weigh(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal) {
    bool is_kernels = timer->perf >= INP_PERF_FIRST && !is_from_perf(signal);
    uint64_t weight = weigh(timer, plan, signal);
    if (!is_kernels && weight > 0) {
        weight -= timer->discount < weight ? timer->discount : weight;
        timer->discount = 0;
    }
    timer->accounted_to += weight;
    bool comes_each_tick = plan->kind == INP_TIMER_PERF && !is_from_perf(signal);
    return comes_each_tick ? thin_ticks(timer, plan, weight) : weight;
}

void inp_timer_leave_out(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal,
                         uint64_t cost) {
    inp_timer_note_accounted(timer, cost);
    /* Signals that came meanwhile stand for whole periods of the sample's own time. */
    bool has_perf = timer->perf >= INP_PERF_FIRST;
    if (inp_signal_discard(plan->signal) && has_perf)
        timer->system_weighed_to = inp_thread_system_cpu(0);
    if (signal && has_perf == is_from_perf(signal))
        timer->discount = cost % (has_perf ? timer->perf_period : inp_timer_interval(plan));
}
