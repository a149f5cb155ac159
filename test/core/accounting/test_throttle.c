/* A runtime whose samples are dear, under the real timers. */
#include <stdlib.h>

#include "os/capture/clock.h"
#include "support/sampling.h"

#define COST (3 * INP_MILLISECOND)

static _Atomic uint64_t sampling_cpu;

static bool capture_slowly(inprof_capture *capture) {
    uint64_t start = inp_thread_cpu(0);
    while (inp_thread_cpu(0) < start + COST)
        continue;
    sampling_cpu += inp_thread_cpu(0) - start;
    return fake_runtime.capture(capture);
}

/* A sample outlasts three periods, so without a lower rate the program would hardly run. */
static void dear_samples_lower_the_rate_and_the_report_says_so(void **state) {
    static const inprof_runtime runtime = {.name = "dear", .capture = capture_slowly};
    inprof_runtime_set(&runtime);
    sampling_cpu = 0;
    start_sampling(state, "rate=1000");
    uint64_t start = inp_thread_cpu(0);
    fake_work_sampled("work", 15);
    uint64_t all = inp_thread_cpu(0) - start, program = all - sampling_cpu;
    const inprof_profile *profile = stop_sampling();

    assert_in_range(sampling_cpu, 15 * COST, program / 4);
    /* The last sample stands for a window that has not ended. */
    assert_near(total_in(profile, NULL).cpu, program, 0.25);
    assert_true(figure(profile, "throttled") > 15);
    char *report = inprof_profile_report(profile, NULL, 0, NULL);
    assert_non_null(strstr(report, "Throttled  the rate was lowered"));
    free(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST_WITH(dear_samples_lower_the_rate_and_the_report_says_so, "timer=perf"),
        SAMPLING_TEST_WITH(dear_samples_lower_the_rate_and_the_report_says_so, "timer=thread"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
