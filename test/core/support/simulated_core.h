/* One thread on a simulated core, under the real signal handler. The one file of a test includes
 * this, and the linker then takes the clocks, the perf event and pending signals from here. */
#ifndef TEST_SIMULATED_CORE_H
#define TEST_SIMULATED_CORE_H

#include <stdlib.h>
#include <ucontext.h>

#include "capture/handler.h"
#include "sampling.h"
#include "simulated_kernel.h"
#include "threads/slots.h"
#include "timers/capture/pending_signal.h"

enum { PARTS = 64 };

/* Times are nanoseconds. */
static struct simulation {
    /* A test sets these. */
    uint32_t neighbours;  /* So many other threads want the core all the time. */
    uint64_t cost[PARTS]; /* A sample in each part of the program takes this CPU time. */
    uint64_t stall;       /* Each sample is preempted for this long. */
    inprof_tags *tags[PARTS];

    /* The results. `unseen` is the part of `weighed` that has no stack. */
    uint64_t spent[PARTS], weighed[PARTS], unseen, samples, sampling_cpu;

    /* The scheduler and the tick timer keep these. */
    uint64_t seed, tick_cpu;
    uint64_t timer_due, timer_interval;
    int pending_perf_code;

    size_t part;
    inprof_tags *current_tags;
    inp_sampler sampler;
    inp_slots slots;
    inp_slot *slot;
} world;

static const inp_timer_plan *const plan = &world.sampler.plan;

/* Takes the timer's signal, and gives the number of expiries that it stands for. */
static inline uint64_t take_expiries(void) {
    if (world.tick_cpu < world.timer_due) return 0;
    uint64_t count = 1 + (world.tick_cpu - world.timer_due) / world.timer_interval;
    world.timer_due += count * world.timer_interval;
    return count;
}

bool inp_signal_discard(int signal) {
    (void)signal;
    bool was_pending = take_expiries() > 0 || world.pending_perf_code;
    world.pending_perf_code = 0;
    return was_pending;
}

static inline uint64_t between(uint64_t low, uint64_t high) {
    return low + seeded_below(&world.seed, (uint32_t)(high - low));
}

/* The scheduler takes the core from a busy neighbour only at a tick. */
static inline void queue_for_core(void) {
    kernel.now += plan->tick * between(1, world.neighbours + 1) - kernel.now % plan->tick;
}

/* Runs until `length` is over or a timer may have expired. Returns how long that was. */
static inline uint64_t run_a_little(uint64_t length) {
    uint64_t to_tick = plan->tick - kernel.now % plan->tick;
    uint64_t step = least(length, least(to_tick, kernel.perf_due - kernel.cpu));
    kernel.now += step;
    kernel.cpu += step;
    if (kernel.cpu == kernel.perf_due) {
        world.pending_perf_code = kernel.perf_fires_once ? POLL_HUP : POLL_IN;
        kernel.perf_due = kernel.perf_fires_once ? NEVER : kernel.cpu + kernel.perf_period;
    }
    if (step == to_tick) world.tick_cpu += plan->tick;
    if (step == to_tick && world.neighbours) queue_for_core();
    return step;
}

static inline bool capture_at_a_cost(inprof_capture *capture) {
    world.samples++;
    world.sampling_cpu += world.cost[world.part];
    for (uint64_t left = world.cost[world.part]; left > 0;)
        left -= run_a_little(left);
    kernel.now += world.stall;
    inprof_capture_tags(capture, world.current_tags);
    return true;
}

/* Returns the weight of the samples since the last call, and does the drain thread's work. */
static inline uint64_t drain(void) {
    world.slot->own_ring_state.tail = world.slot->own_ring_state.head;
    inp_name_log_release(&world.sampler.names, world.sampler.names.state->head);
    return atomic_exchange(&world.sampler.samples.cpu, 0) * US;
}

static inline void deliver_signals(void) {
    static ucontext_t context;
    for (int in_a_row = 0;; in_a_row++) {
        assert_in_range(in_a_row, 0, 1000); /* The program would never run again. */
        siginfo_t signal = {.si_code = world.pending_perf_code};
        world.pending_perf_code = 0;
        if (!signal.si_code) {
            uint64_t expiries = take_expiries();
            if (expiries == 0) return;
            signal.si_code = SI_TIMER;
            signal.si_overrun = (int)expiries - 1;
            signal.si_value.sival_int = INP_TIMER_SIGNAL_VALUE;
        }
        inp_handle_signal(plan->signal, &signal, &context);
        world.weighed[world.part] += drain();
    }
}

static inline void change_tags(inprof_tags *tags) {
    if (inprof_span_is_due()) inprof_span_end(world.current_tags, true);
    uint64_t unseen = drain();
    world.weighed[world.part] += unseen;
    world.unseen += unseen;
    world.current_tags = tags;
}

/* Runs that part of the program, under its tags if it has any. */
static inline void work(size_t part, uint64_t length) {
    if (world.tags[part]) change_tags(world.tags[part]);
    world.part = part;
    world.spent[part] += length;
    while (length > 0) {
        length -= run_a_little(length);
        deliver_signals();
    }
    if (world.tags[part]) change_tags(NULL);
}

/* The more neighbours it has, the less often a thread that wakes gets the core at once. */
static inline void sleep_for(uint64_t length) {
    kernel.waits++;
    kernel.now += length;
    if (seeded_below(&world.seed, world.neighbours + 1) > 0) queue_for_core();
}

static inline void give_tags(size_t part) {
    char value[] = {(char)('0' + part), 0};
    world.tags[part] =
        inprof_tags_new(&(inprof_tag){inp_text_of("route"), inp_text_of(value)}, 1, NULL);
}

static inline void end_thread(void) {
    world.slot->thread.timer.kernel_timer = -1;
    inp_slot_release(&world.slots, world.slot);
}

/* A new thread takes the place of the last. */
static inline void begin_thread(void) {
    if (world.slot) end_thread();
    world.slot = inp_slot_take(&world.slots, inp_thread_id(), "", (inprof_range){0});
    inp_timer *timer = &world.slot->thread.timer;
    timer->kernel_timer = INT32_MAX;
    seed_timer(timer, &world.seed);
    struct itimerspec schedule = inp_timer_schedule(timer, plan);
    world.timer_due = world.tick_cpu + nanoseconds(schedule.it_value);
    world.timer_interval = nanoseconds(schedule.it_interval);
    if (plan->kind == INP_TIMER_PERF) inp_timer_begin_perf(timer, plan);
}

static inline uint64_t sum(const uint64_t times[PARTS]) {
    uint64_t all = 0;
    for (size_t part = 0; part < PARTS; part++)
        all += times[part];
    return all;
}

/* Each part and their sum must be true to within `error`, which is a share of the whole. */
static inline void assert_true_times(double error) {
    uint64_t room = (uint64_t)((double)sum(world.spent) * error);
    for (size_t part = 0; part < PARTS; part++)
        assert_in_range(world.weighed[part], world.spent[part] - least(room, world.spent[part]),
                        world.spent[part] + room);
    assert_near(sum(world.weighed), sum(world.spent), error);
}

static inline int simulation_set_up(void **state) {
    static const inprof_runtime runtime = {.name = "simulated", .capture = capture_at_a_cost};
    static char names[1 << 16];
    static inp_name_log_state names_state;
    static inp_thread_table table;
    static inp_sample_totals gaps[INP_CAUSE_COUNT];
    world = (struct simulation){.seed = 1,
                                .sampler = {.runtime = &runtime,
                                            .plan = *(const inp_timer_plan *)*state,
                                            .max_depth = 16,
                                            .threads = &table,
                                            .names = {&names_state, {names, sizeof names}, NULL},
                                            .loose_gaps = gaps,
                                            .requests = INP_REQUEST_PASS},
                                .slots = {.sampler = &world.sampler, .ring_capacity = 1 << 16}};
    uint64_t next_second = kernel.now + INP_SECOND - kernel.now % INP_SECOND;
    kernel = (struct simulated_kernel){.now = next_second, .cpu = MS, .perf_due = NEVER};
    inp_name_log_reset(&world.sampler.names);
    inp_active_sampler = &world.sampler;
    begin_thread();
    return 0;
}

static inline int simulation_tear_down(void **state) {
    (void)state;
    inp_active_sampler = NULL;
    end_thread();
    inp_slots_free(&world.slots);
    for (size_t part = 0; part < PARTS; part++)
        inprof_tags_release(world.tags[part]);
    return 0;
}

#define SIMULATED(test, timer, rate)                                                               \
    {                                                                                              \
#test " " #timer " at " #rate " Hz", test, simulation_set_up, simulation_tear_down,        \
            &(inp_timer_plan) {                                                                    \
            INP_TIMER_##timer, SIGPROF, INP_SECOND / (rate), 4 * MS                                \
        }                                                                                          \
    }

#endif
