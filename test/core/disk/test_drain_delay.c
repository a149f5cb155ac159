/* How soon the drain thread means to write a sample that a SIGKILL would lose. */
#include "os/thread.h"
#include "recorder/drain.h"
#include "support/sampling.h"

static void a_sample_outside_the_live_file_wakes_a_slow_drain(void **state) {
    limit_file_size(1 << 20);
    start_sampling(state, "rate=1000 output=out/");
    assert_int_equal(count_files("out/*.live"), 0);
    assert_true(park_drain());
    inp_sampler *sampler = inp_active_sampler;
    sampler->pace = INP_PACE_SLOW;
    sampler->requests = 0;
    fake_await_samples(1);
    uint32_t requests = sampler->requests;
    inprof_unpark();
    assert_int_equal(requests, INP_REQUEST_PASS);
}

static uint64_t time_of_pass;

static inp_pace pass_quickly(void *unused) {
    (void)unused;
    time_of_pass = inp_monotonic_time();
    return INP_PACE_QUICK;
}

static void enter(void *unused, bool has_own_descriptors) {
    (void)unused, (void)has_own_descriptors;
}

static uint64_t watch_nothing(void *unused) {
    (void)unused;
    return UINT64_MAX;
}

static bool is_never_over(void *unused) {
    (void)unused;
    return false;
}

static void leave(void *unused) {
    (void)unused;
}

/* The other half of the 100 ms is for the pass itself. */
static void a_quick_drain_comes_back_within_50_ms(void **state) {
    (void)state;
    static inp_sampler sampler;
    inp_drain drain;
    inp_drain_init(
        &drain, &sampler,
        (inp_drain_work){enter, pass_quickly, watch_nothing, is_never_over, leave, NULL});
    inp_drain_flush(&drain, 60 * INP_SECOND);
    assert_true(inp_drain_end(&drain, 60 * INP_SECOND));
    assert_in_range(drain.next_pass, 1, time_of_pass + 50 * INP_MILLISECOND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(a_sample_outside_the_live_file_wakes_a_slow_drain),
        SAMPLING_TEST(a_quick_drain_comes_back_within_50_ms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
