/* What the thread registry keeps, for how long, and what a fork leaves of it. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/sampling.h"
#include "threads/entries.h"
#include "threads/registry.h"

static uintptr_t token_sum;

static void add_token(uintptr_t token) {
    token_sum += token;
}

static uintptr_t sum_of_tokens(void) {
    token_sum = 0;
    inprof_thread_tokens(add_token);
    return token_sum;
}

static void what_is_told_before_sampling_reaches_the_slot(void **state) {
    assert_false(inprof_thread_bind(0, 16));
    assert_true(inp_registry_open());
    inprof_thread_name(0, inp_text_of("early"));
    assert_true(inprof_thread_bind(0, 16));
    for (int session = 0; session < 2; session++) {
        start_sampling(state, "");
        const inp_thread *self = inp_thread_table_find(inp_active_sampler->threads, getpid());
        char name[INP_THREAD_NAME_SIZE];
        inp_thread_copy_name(self, name);
        assert_string_equal(name, "early");
        assert_int_equal(self->token, 16);
        stop_sampling();
    }
    assert_int_equal(sum_of_tokens(), 16);
    inp_registry_close();
    assert_false(inp_registry_is_open());
    assert_int_equal(sum_of_tokens(), 0);
}

static void *bind_and_exit(void *unused) {
    inprof_thread_bind(0, 64);
    return unused;
}

static size_t count_entries(void) {
    size_t count = 0;
    for (const inp_entry *entry = inp_entries(); entry; entry = entry->next)
        count++;
    return count;
}

static void a_thread_that_exits_leaves_its_entry_to_the_next(void **state) {
    (void)state;
    assert_true(inp_registry_open());
    run_threads(1, bind_and_exit);
    size_t entries = count_entries();
    for (int i = 0; i < 10; i++)
        run_threads(1, bind_and_exit);
    assert_int_equal(count_entries(), entries);
    assert_int_equal(sum_of_tokens(), 0);
    inp_registry_close();
}

static pthread_barrier_t barrier;

static void *bind_and_hold_the_lock(void *unused) {
    inprof_thread_bind(0, 64);
    pthread_mutex_lock(&inp_registry_lock);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    pthread_mutex_unlock(&inp_registry_lock);
    return unused;
}

static void a_child_keeps_the_forking_thread_and_no_lock(void **state) {
    start_sampling(state, "subprocesses=false");
    assert_true(inprof_thread_bind(0, 16));
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, bind_and_hold_the_lock, NULL);
    pthread_barrier_wait(&barrier);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!(!inp_registry_is_open() && sum_of_tokens() == 16 && inp_registry_open() &&
                inprof_thread_bind(0, 32) && sum_of_tokens() == 32));
    }
    pthread_barrier_wait(&barrier);
    pthread_join(other, NULL);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(what_is_told_before_sampling_reaches_the_slot),
        SAMPLING_TEST(a_thread_that_exits_leaves_its_entry_to_the_next),
        SAMPLING_TEST(a_child_keeps_the_forking_thread_and_no_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
