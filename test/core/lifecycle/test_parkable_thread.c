/* Starting, parking and unparking a thread of inprof's own. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/parkable_thread.h"
#include "os/thread.h"
#include "support/sampling.h"

#define AMPLE (60 * INP_SECOND)

/* This is a job that the test can hold up before it returns. */
typedef struct worker {
    inp_parkable_thread thread;
    _Atomic uint32_t runs, wakes;
    atomic_bool is_stuck, is_leaving, is_done;
} worker;

static bool is_set(void *flag) {
    return *(atomic_bool *)flag;
}

static bool is_clear(void *flag) {
    return !is_set(flag);
}

static bool run(void *context) {
    worker *self = context;
    for (uint64_t start = inp_thread_cpu(0); inp_thread_cpu(0) < start + 2 * INP_MILLISECOND;) {
    }
    self->runs++;
    while (!atomic_exchange(&self->wakes, 0) && !inp_parkable_should_park(&self->thread))
        inp_wait_on(&self->wakes, 0, AMPLE);
    self->is_leaving = true;
    inp_wait_until(is_clear, &self->is_stuck, AMPLE);
    return !self->is_done;
}

static void wake(void *context) {
    worker *self = context;
    self->wakes++;
    inp_wake_waiters(&self->wakes);
}

static void await_runs(worker *self, uint32_t count) {
    while (self->runs < count)
        usleep(100);
}

static void start(worker *self) {
    self->thread.job = (inp_thread_job){"parkable", run, wake, self, 0};
    assert_true(inp_parkable_start(&self->thread));
    await_runs(self, 1);
}

static void a_parked_thread_is_gone_and_its_time_is_kept(void **state) {
    (void)state;
    worker self = {0};
    uint64_t before = inp_own_threads_cpu();
    start(&self);
    pid_t id = self.thread.id;
    char name[16];
    inp_thread_system_name(id, name, sizeof name);
    assert_string_equal(name, "parkable");
    assert_true(inp_own_threads_include(id));
    assert_false(inp_own_threads_include(inp_thread_id()));
    assert_int_equal(inp_own_threads_count(), 1);
    assert_true(inp_own_threads_cpu() - before >= 2 * INP_MILLISECOND);

    assert_true(inp_parkable_park(&self.thread, AMPLE));
    assert_int_equal(self.thread.id, 0);
    assert_int_equal(inp_own_threads_count(), 0);
    assert_true(inp_parkable_start(&self.thread));
    assert_true(inp_parkable_park(&self.thread, AMPLE));
    assert_int_equal(self.runs, 2);
    assert_true(inp_parkable_cpu(&self.thread) >= 4 * INP_MILLISECOND);
    assert_int_equal(inp_own_threads_cpu() - before, inp_parkable_cpu(&self.thread));
}

static void a_start_calls_off_a_park_that_timed_out(void **state) {
    (void)state;
    worker self = {.is_stuck = true};
    start(&self);
    pid_t id = self.thread.id;
    assert_false(inp_parkable_park(&self.thread, INP_MILLISECOND));
    inp_wait_until(is_set, &self.is_leaving, AMPLE);
    assert_true(inp_parkable_start(&self.thread));
    self.is_stuck = false;
    await_runs(&self, 2);
    assert_int_equal(self.thread.id, id);
    assert_true(inp_parkable_park(&self.thread, AMPLE));
}

static bool is_gone(void *id) {
    return !inp_thread_exists(*(pid_t *)id);
}

static void a_job_that_is_done_can_be_started_again(void **state) {
    (void)state;
    worker self = {.is_done = true};
    start(&self);
    pid_t id = self.thread.id;
    wake(&self);
    assert_true(inp_wait_until(is_gone, &id, AMPLE));
    assert_false(inp_parkable_is_running(&self.thread));
    assert_true(inp_parkable_start(&self.thread));
    assert_true(inp_parkable_park(&self.thread, AMPLE));
    assert_int_equal(self.runs, 2);
}

static void an_abandoned_thread_counts_as_ours_until_it_ends(void **state) {
    (void)state;
    static worker self = {.is_stuck = true};
    start(&self);
    pid_t id = self.thread.id;
    inp_parkable_abandon(&self.thread);
    assert_true(inp_own_threads_include(id));
    self.is_stuck = false;
    assert_true(inp_wait_until(is_gone, &id, AMPLE));
    inp_own_threads_cpu();
    assert_false(inp_own_threads_include(id));
}

static void a_child_does_not_wait_for_its_parents_thread(void **state) {
    (void)state;
    worker self = {0};
    start(&self);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        inp_own_threads_forget_in_child();
        inp_parkable_forget_in_child(&self.thread);
        _exit(inp_own_threads_count() != 0 || !inp_parkable_park(&self.thread, 0));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(inp_parkable_park(&self.thread, AMPLE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parked_thread_is_gone_and_its_time_is_kept),
        cmocka_unit_test(a_start_calls_off_a_park_that_timed_out),
        cmocka_unit_test(a_job_that_is_done_can_be_started_again),
        cmocka_unit_test(an_abandoned_thread_counts_as_ours_until_it_ends),
        cmocka_unit_test(a_child_does_not_wait_for_its_parents_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
