/* What the timers' signals weigh, under a simulated kernel. */
#include "support/sampling.h"
#include "support/simulated_kernel.h"
#include "threads/cpu_accounting.h"

/* No thread has this id, so no real timer is made. */
enum { THREAD = 1 << 23 };

/* A run of short system calls takes its signals at once, and a long call when it returns. */
typedef enum place { PARSING, SORTING, SHORT_CALLS, LONG_CALL, PLACES } place;

static struct simulation {
    uint64_t seed;
    bool is_crowded;
    uint64_t turn_left; /* on the core */
    bool holds_signals;
    uint64_t itimer_count;
    inp_sampler sampler;
    inp_slots slots;
    uint64_t spent[PLACES], weighed[PLACES], lost, samples;
} world;

static struct simulated_thread {
    inp_slot slot;
    uint64_t tick_cpu, tick_due, tick_interval;
    bool tick_is_pending;
    int pending_perf_code;
} self;

static const inp_timer_plan *const plan = &world.sampler.plan;

static uint64_t about(uint64_t mean) {
    return 1 + seeded_below(&world.seed, (uint32_t)(2 * mean));
}

static void begin_thread(bool announces_itself) {
    self = (struct simulated_thread){.slot = {.thread.id = THREAD, .has_timer = true, .clock = MS}};
    kernel = (struct simulated_kernel){.now = kernel.now, .cpu = MS, .perf_due = NEVER};
    inp_timer *timer = &self.slot.thread.timer;
    inp_timer_create(timer, plan, THREAD);
    seed_timer(timer, &world.seed);
    struct itimerspec schedule = inp_timer_schedule(timer, plan);
    self.tick_due = nanoseconds(schedule.it_value);
    self.tick_interval = nanoseconds(schedule.it_interval);
    if (announces_itself && plan->kind == INP_TIMER_PERF) inp_timer_begin_perf(timer, plan);
}

static void end_thread(void) {
    assert_true(inp_slot_read_clock(&world.slots, &self.slot));
    world.lost += inp_slot_take_unsampled(&world.slots, &self.slot, true);
    world.lost += inp_slot_take_deficit(&world.slots, &self.slot);
}

static void signal_thread(int code, uint64_t overrun, place where) {
    siginfo_t signal = {.si_code = code};
    signal.si_overrun = (int)overrun;
    signal.si_value.sival_int = INP_TIMER_SIGNAL_VALUE;
    uint64_t weight = inp_timer_weigh(&self.slot.thread.timer, plan, &signal);
    self.slot.thread.weighed += weight;
    world.weighed[where] += weight;
    world.samples += weight > 0;
}

static void deliver_signals(place where) {
    if (world.holds_signals) return;
    if (self.pending_perf_code) signal_thread(self.pending_perf_code, 0, where);
    if (self.tick_is_pending && plan->kind == INP_TIMER_ITIMER) {
        signal_thread(SI_KERNEL, 0, where);
    } else if (self.tick_is_pending) {
        uint64_t overrun = (self.tick_cpu - self.tick_due) / self.tick_interval;
        self.tick_due += (1 + overrun) * self.tick_interval;
        signal_thread(SI_TIMER, overrun, where);
    }
    self.pending_perf_code = 0;
    self.tick_is_pending = false;
}

/* The event is silent in the kernel, and its signal is dropped if another is pending. */
static void end_perf_period(place where) {
    kernel.perf_due += kernel.perf_period;
    if (where >= SHORT_CALLS) return;
    if (kernel.perf_fires_once) kernel.perf_due = NEVER;
    if (!self.tick_is_pending && !self.pending_perf_code)
        self.pending_perf_code = kernel.perf_fires_once ? POLL_HUP : POLL_IN;
}

/* On crowded cores, half the ticks miss the thread. */
static void tick(place where) {
    if (world.is_crowded && seeded_below(&world.seed, 2)) return;
    if (where >= SHORT_CALLS) kernel.system_cpu += plan->tick;
    self.tick_cpu += plan->tick;
    if (plan->kind != INP_TIMER_ITIMER) {
        self.tick_is_pending |= self.tick_cpu >= self.tick_due;
    } else if ((world.itimer_count += plan->tick) >= plan->period) {
        world.itimer_count %= plan->period;
        self.tick_is_pending = true;
    }
}

static void give_up_the_core(void) {
    world.turn_left = world.is_crowded ? about(6 * MS) : NEVER;
    if (world.is_crowded) kernel.now += about(10 * MS);
}

static void spend(place where, uint64_t length) {
    world.spent[where] += length;
    for (uint64_t step; length > 0; length -= step) {
        uint64_t to_tick = plan->tick - kernel.now % plan->tick;
        step = least(length, least(to_tick, kernel.perf_due - kernel.cpu));
        step = least(step, world.turn_left);
        kernel.now += step;
        kernel.waits++; /* It may have slept between any two ticks, which is the harder case. */
        kernel.cpu += step;
        if (kernel.cpu == kernel.perf_due) end_perf_period(where);
        if (step == to_tick) tick(where);
        if (where != LONG_CALL) deliver_signals(where);
        if ((world.turn_left -= step) == 0) give_up_the_core();
    }
    deliver_signals(where);
}

static void work_a_little(void) {
    spend(PARSING, about(5 * MS));
    spend(SORTING, about(2 * MS));
    spend(SHORT_CALLS, about(3 * MS));
}

static uint64_t sum(const uint64_t times[PLACES]) {
    return times[PARSING] + times[SORTING] + times[SHORT_CALLS] + times[LONG_CALL];
}

static void assert_total(double error) {
    assert_near(sum(world.weighed) + world.lost, sum(world.spent), error);
}

/* `error` is a share of the whole. */
static void assert_shares(double error) {
    uint64_t room = (uint64_t)((double)sum(world.spent) * error);
    for (place where = 0; where < PLACES; where++)
        assert_in_range(world.weighed[where], world.spent[where] - least(room, world.spent[where]),
                        world.spent[where] + room);
}

static void user_code_and_system_calls_get_their_shares(void **state) {
    (void)state;
    begin_thread(true);
    while (kernel.cpu < 400 * INP_SECOND)
        work_a_little();
    assert_total(0.0002);
    assert_shares(0.005);
}

/* With no tick in the kernel, nothing corrects the perf event's weights. */
static void user_code_alone_adds_up_at_the_rate_promised(void **state) {
    (void)state;
    begin_thread(false);
    spend(PARSING, 30 * INP_SECOND);
    assert_total(0.001);
    assert_near(world.samples, 30 * inp_timer_top_rate(plan), 0.02);
}

/* A call's sample may take in the user code since the sample before. */
static void a_long_system_call_gets_all_its_time(void **state) {
    (void)state;
    begin_thread(true);
    for (int call = 0; call < 50; call++) {
        spend(LONG_CALL, about(INP_SECOND));
        spend(PARSING, about(INP_SECOND));
    }
    assert_total(0.001);
    assert_shares(0.005);
}

static void missed_ticks_change_neither_shares_nor_total(void **state) {
    (void)state;
    world.is_crowded = true;
    begin_thread(true);
    while (kernel.cpu < 600 * INP_SECOND)
        work_a_little();
    assert_total(0.0002);
    assert_shares(0.005);
}

static void late_and_merged_signals_keep_the_total(void **state) {
    (void)state;
    world.is_crowded = true;
    begin_thread(true);
    while (kernel.cpu < 100 * INP_SECOND) {
        world.holds_signals = kernel.cpu > INP_SECOND && seeded_below(&world.seed, 4) > 0;
        work_a_little();
    }
    world.holds_signals = false;
    for (int turn = 0; turn < 20; turn++)
        work_a_little();
    assert_total(0.0005);
}

static void a_thread_that_no_signal_reaches_counts_as_lost(void **state) {
    (void)state;
    world.holds_signals = true;
    begin_thread(true);
    spend(PARSING, INP_SECOND);
    end_thread();
    assert_int_equal(world.lost, INP_SECOND);
}

static void threads_shorter_than_a_period_add_up(void **state) {
    (void)state;
    uint64_t period = INP_SECOND / inp_timer_top_rate(plan);
    for (int count = 0; count < 40000; count++) {
        kernel.now += about(10 * MS);
        begin_thread(true);
        /* A perf event never fires in its first 20 microseconds. */
        if (plan->kind == INP_TIMER_PERF) {
            spend(PARSING, 20 * INP_MICROSECOND);
            world.spent[PARSING] -= 20 * INP_MICROSECOND;
        }
        spend(PARSING, period / 2 + about(period / 4) - 1);
        end_thread();
    }
    assert_total(0.006);
    assert_shares(0.006);
}

/* On crowded cores, a new thread tends to get its turn just after a tick. */
static void threads_that_live_between_ticks_add_up(void **state) {
    (void)state;
    for (int count = 0; count < 5000; count++) {
        kernel.now += plan->tick - kernel.now % plan->tick;
        begin_thread(true);
        spend(PARSING, about(plan->tick / 4));
        end_thread();
    }
    assert_int_equal(world.samples, 0);
    assert_total(0.002);
}

static void the_hosts_signals_weigh_nothing(void **state) {
    (void)state;
    begin_thread(true);
    kernel.cpu += INP_SECOND;
    kernel.system_cpu += INP_SECOND;
    const siginfo_t signals[] = {{.si_code = SI_USER}, {.si_code = SI_TIMER}};
    for (size_t i = 0; i < INP_LENGTH(signals); i++)
        assert_int_equal(inp_timer_weigh(&self.slot.thread.timer, plan, &signals[i]), 0);
}

static int set_up(void **state) {
    world = (struct simulation){.seed = 1, .turn_left = 1, .slots.sampler = &world.sampler};
    kernel = (struct simulated_kernel){0};
    world.sampler.plan = *(const inp_timer_plan *)*state;
    return 0;
}

#define UNDER(test, timer, rate, ticks)                                                            \
    {                                                                                              \
#test " " #timer " at " #rate " Hz, " #ticks " ticks a second", test, set_up, NULL,        \
            &(inp_timer_plan) {                                                                    \
            INP_TIMER_##timer, SIGPROF, INP_SECOND / (rate), INP_SECOND / (ticks)                  \
        }                                                                                          \
    }
#define UNDER_TICK_TIMERS(test)                                                                    \
    UNDER(test, THREAD, 100, 250), UNDER(test, THREAD, 1000, 250), UNDER(test, ITIMER, 100, 250)
#define UNDER_ALL(test)                                                                            \
    UNDER(test, PERF, 100, 250), UNDER(test, PERF, 1000, 250), UNDER(test, PERF, 250, 100),        \
        UNDER_TICK_TIMERS(test)

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_ALL(user_code_and_system_calls_get_their_shares),
        UNDER_ALL(user_code_alone_adds_up_at_the_rate_promised),
        UNDER_ALL(a_long_system_call_gets_all_its_time),
        UNDER_ALL(missed_ticks_change_neither_shares_nor_total),
        UNDER_ALL(late_and_merged_signals_keep_the_total),
        UNDER_ALL(a_thread_that_no_signal_reaches_counts_as_lost),
        UNDER_ALL(threads_shorter_than_a_period_add_up),
        UNDER_TICK_TIMERS(threads_that_live_between_ticks_add_up),
        UNDER_ALL(the_hosts_signals_weigh_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
