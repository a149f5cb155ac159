/* Dear samples lower the rate, and leave totals and shares true. */
#include "recorder/drain.h"
#include "support/simulated_core.h"

enum { DEAR, CHEAP };

static void assert_cost_is_bounded(void) {
    uint64_t percent = plan->period >= 10 * MS ? 4 : plan->period >= MS ? 11 : 26;
    assert_in_range(world.sampling_cpu, 1, sum(world.spent) * percent / 100);
}

/* Perf's period is a little short, and the handler's time counts towards it. */
static void assert_full_rate(uint64_t samples, uint64_t seconds) {
    uint64_t asked = seconds * inp_timer_top_rate(plan);
    assert_in_range(samples, asked - 1, asked + asked / 20);
}

/* Returns the number of samples in so many seconds of that part. */
static uint64_t count_samples(size_t part, uint64_t seconds) {
    uint64_t before = world.samples;
    work(part, seconds * INP_SECOND);
    return world.samples - before;
}

static void the_cost_is_bounded_and_is_no_part_of_the_total(void **state) {
    (void)state;
    world.cost[DEAR] = 3500 * US;
    work(DEAR, 20 * INP_SECOND);
    assert_cost_is_bounded();
    assert_true_times(0.005);
    assert_int_equal(world.sampler.handler_cpu, world.sampling_cpu);
    uint64_t signals = 20 * inp_timer_top_rate(plan);
    assert_in_range(world.sampler.throttled + world.samples, signals - signals / 30,
                    signals + signals / 8);
}

static void a_sample_may_outlast_many_periods(void **state) {
    (void)state;
    world.cost[DEAR] = 12 * MS;
    work(DEAR, 30 * INP_SECOND);
    assert_cost_is_bounded();
    assert_true_times(0.014); /* That is one window. */
}

/* The turns are about as long as the pause between dear samples, where a bias would be largest. */
static void dear_and_cheap_code_keep_their_shares(void **state) {
    (void)state;
    world.cost[DEAR] = 2 * MS;
    for (uint64_t turn = 35 * MS; turn < INP_SECOND / 2; turn *= 5) {
        for (uint64_t end = kernel.cpu + 60 * INP_SECOND; kernel.cpu < end;) {
            work(DEAR, between(turn / 2, turn * 3 / 2));
            work(CHEAP, between(turn / 2, turn * 3 / 2));
        }
    }
    assert_true_times(0.015);
    assert_cost_is_bounded();
}

static void the_rate_recovers_once_the_debt_is_paid(void **state) {
    (void)state;
    world.cost[DEAR] = 5 * MS;
    assert_in_range(count_samples(DEAR, 2), 1, inp_timer_top_rate(plan) / 2);
    count_samples(CHEAP, 3);
    assert_full_rate(count_samples(CHEAP, 2), 2);
}

static void samples_that_grow_dear_later_are_noticed(void **state) {
    (void)state;
    world.cost[DEAR] = 3 * MS;
    work(CHEAP, 2 * INP_SECOND);
    work(DEAR, 20 * INP_SECOND);
    assert_cost_is_bounded();
    assert_true_times(0.005);
}

static void short_threads_share_one_budget(void **state) {
    (void)state;
    world.cost[DEAR] = 2 * MS;
    while (kernel.cpu < 30 * INP_SECOND) {
        sleep_for(between(MS, 9 * MS));
        begin_thread();
        work(DEAR, 6 * MS);
    }
    assert_cost_is_bounded();
    assert_true_times(0.025);
}

static void the_drain_threads_work_counts_at_the_default_rate(void **state) {
    (void)state;
    inp_drain drainer = {.sampler = &world.sampler};
    uint64_t draining_cpu = 0;
    while (kernel.cpu < 20 * INP_SECOND) {
        uint64_t before = world.samples;
        work(CHEAP, 40 * MS);
        inp_drain_note_cost(&drainer, (world.samples - before) * 2 * MS);
        draining_cpu += (world.samples - before) * 2 * MS;
    }
    assert_in_range(draining_cpu, 0, sum(world.spent) / 20);
    assert_true_times(0.005);
}

static void being_preempted_in_the_handler_lowers_nothing(void **state) {
    (void)state;
    world.cost[CHEAP] = 2 * US;
    world.stall = 8 * MS;
    assert_full_rate(count_samples(CHEAP, 3), 3);
    assert_int_equal(world.sampler.throttled, 0);
    assert_int_equal(world.sampler.handler_cpu, 0);
}

static void ordinary_samples_keep_the_rate_and_need_no_cpu_clock(void **state) {
    (void)state;
    world.cost[CHEAP] = 15 * US;
    count_samples(CHEAP, 3);
    assert_int_equal(world.sampler.throttled, 0);
    assert_in_range(kernel.clock_reads, 0, 20 + (plan->kind == INP_TIMER_PERF ? 0 : world.samples));
}

#define UNDER_ALL(test)                                                                            \
    SIMULATED(test, PERF, 100), SIMULATED(test, PERF, 1000), SIMULATED(test, THREAD, 100),         \
        SIMULATED(test, THREAD, 1000)

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_ALL(the_cost_is_bounded_and_is_no_part_of_the_total),
        UNDER_ALL(a_sample_may_outlast_many_periods),
        UNDER_ALL(dear_and_cheap_code_keep_their_shares),
        UNDER_ALL(the_rate_recovers_once_the_debt_is_paid),
        UNDER_ALL(samples_that_grow_dear_later_are_noticed),
        UNDER_ALL(short_threads_share_one_budget),
        SIMULATED(the_drain_threads_work_counts_at_the_default_rate, PERF, 100),
        SIMULATED(the_cost_is_bounded_and_is_no_part_of_the_total, PERF, 10000),
        SIMULATED(ordinary_samples_keep_the_rate_and_need_no_cpu_clock, PERF, 10000),
        UNDER_ALL(being_preempted_in_the_handler_lowers_nothing),
        UNDER_ALL(ordinary_samples_keep_the_rate_and_need_no_cpu_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
