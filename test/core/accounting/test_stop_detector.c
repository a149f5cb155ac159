/* Telling a stop of the process from a drain thread that is only late. */
#include "collectors/stop_detector.h"
#include "os/capture/clock.h"
#include "support/sampling.h"

/* A pass and then a round both ask about one due time. */
static void lateness_that_was_explained_is_no_stop_at_the_next_call(void **state) {
    (void)state;
    inp_stop_detector detector = {0};
    uint64_t due = INP_SECOND, now = due + 50 * INP_MILLISECOND;
    while (inp_thread_cpu(0) < now - due) {
    }
    assert_int_equal(inp_stop_detect(&detector, due, now), 0);
    assert_int_equal(inp_stop_detect(&detector, due, now), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lateness_that_was_explained_is_no_stop_at_the_next_call)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
