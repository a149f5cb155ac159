/* The table of guarded calls. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/capture.h"
#include "support/sampling.h"

static int childs_status = -1;

static bool succeed(inprof_capture *capture) {
    (void)capture;
    return true;
}

/* Each call takes an entry, as a thread that is amid a sample does. */
static bool fork_with_a_full_table(inprof_capture *capture) {
    if (inprof_capture_guarded(capture, fork_with_a_full_table)) return true;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) _exit(!inprof_capture_guarded(capture, succeed));
    waitpid(child, &childs_status, 0);
    return true;
}

static void a_child_has_none_of_its_parents_entries(void **state) {
    start_sampling(state, "");
    stop_sampling();
    fork_with_a_full_table(&(inprof_capture){0});
    assert_int_equal(childs_status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {SAMPLING_TEST(a_child_has_none_of_its_parents_entries)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
