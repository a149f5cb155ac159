/* Wall mode in a program without an interpreter, and the scaling of allocations. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "capture/handler.h"
#include "capture/plain_runtime.h"
#include "support/sampling.h"

static int64_t amount_of(const inprof_sample *sample, const char *type) {
    for (size_t i = 0; i < sample->value_count; i++)
        if (strcmp(sample->values[i].type, type) == 0) return sample->values[i].amount;
    return 0;
}

static sem_t may_wake;

static void wait_under(const char *value, void (*wait)(void)) {
    inprof_tags *tags =
        inprof_tags_new(&(inprof_tag){inp_text_of("job"), inp_text_of(value)}, 1, NULL);
    inprof_tags_push(tags);
    wait();
    inprof_tags_pop(tags);
    inprof_tags_release(tags);
}

/* A segment covers a wait up to its own end, and the next look covers it since the last look. So a
 * time for which the watcher was held up can count twice. */
static uint64_t held_up;

static void nap(void) {
    static uint64_t waited, changed_at;
    poll(NULL, 0, 2);
    if (inp_active_sampler->waited == waited) return;
    waited = inp_active_sampler->waited;
    uint64_t now = inprof_clock();
    if (changed_at && now - changed_at > 10 * INP_MILLISECOND) held_up += now - changed_at;
    changed_at = now;
}

static void sleep_until_woken(void) {
    while (sem_wait(&may_wake) != 0)
        continue;
}

static void *sleep_long(void *unused) {
    wait_under("long", sleep_until_woken);
    return unused;
}

static uint64_t length_of_long_wait(const inprof_profile *profile) {
    uint64_t wall = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (inp_text_is(tag_of(sample, "job"), "long")) wall += amount_of(sample, "wall");
    }
    return wall;
}

/* These tags are long and never repeat, so that they fill segment after segment. */
static void churn(void) {
    for (int turn = 0; turn < 600 || count_files("parts/*.inprof") < 2; turn++) {
        char value[1000];
        snprintf(value, sizeof value, "%0900d", turn);
        wait_under(value, nap);
    }
}

/* The watcher may be late at either end, so the wait is held between the time for which it has
 * surely been seen and the time for which it can have been. */
static void a_long_wait_runs_through_many_segments(void **state) {
    pthread_t sleeper;
    sem_init(&may_wake, 0, 0);
    inprof_runtime_set(&inp_plain_runtime);
    uint64_t start = inprof_clock();
    start_sampling(state, "mode=wall rate=500 max_size=1MiB output=parts/");
    pthread_create(&sleeper, NULL, sleep_long, NULL);
    while (length_of_long_wait(keep_profile(inprof_snapshot(0, NULL))) == 0)
        nap();
    uint64_t seen_from = inprof_clock();
    churn();
    uint64_t least = inprof_clock() - seen_from;
    for (uint64_t enough = figure(NULL, "samples") + 10; figure(NULL, "samples") < enough;)
        nap();
    sem_post(&may_wake);
    pthread_join(sleeper, NULL);
    inprof_profile *profile = stop_sampling();
    uint64_t most = inprof_clock() - start;
    inprof_runtime_set(&fake_runtime);
    assert_true(count_files("parts/*.inprof") > 1);
    assert_in_range(length_of_long_wait(profile), least - least / 25, most + most / 25 + held_up);
}

static void alloc_mode_needs_an_interpreter(void **state) {
    (void)state;
    inprof_error error;
    inprof_runtime_set(&inp_plain_runtime);
    bool started = try_start("mode=alloc", &error);
    inprof_runtime_set(&fake_runtime);
    assert_false(started);
    assert_non_null(strstr(error.message, "needs an interpreter"));
}

/* A fixed gap would give every sample to one site. The bounds are five standard deviations. */
static void a_pattern_as_long_as_the_interval_does_not_hide(void **state) {
    enum { ROUNDS = 20000, SIZE = 3 * INPROF_ALLOCATION_COST };
    static fake_function small = {.name = "small"}, large = {.name = "large"};
    inprof_countdown countdown = {0};
    start_sampling(state, "mode=alloc alloc_interval=8");
    for (int round = 0; round < ROUNDS; round++) {
        fake_call(&small, 1);
        for (int i = 0; i < 4; i++)
            inprof_allocation(&countdown, true, 0);
        fake_return(1);
        fake_call(&large, 1);
        inprof_allocation(&countdown, true, SIZE);
        fake_return(1);
        /* A snapshot drains the ring, which this loop can fill before the drain thread wakes. */
        if (round % 1000 == 0) inprof_profile_free(inprof_snapshot(0, NULL));
    }
    inprof_profile *profile = stop_sampling();
    assert_int_equal(figure(profile, "ring"), 0);
    int64_t objects[2] = {0}, bytes = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        objects[has_leaf(sample, "large")] += amount_of(sample, "alloc_objects");
        bytes += amount_of(sample, "alloc_space");
    }
    assert_near(objects[0], 4 * ROUNDS, 0.05);
    assert_near(objects[1], ROUNDS, 0.05);
    assert_near(bytes, ROUNDS * SIZE, 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(a_long_wait_runs_through_many_segments),
        SAMPLING_TEST(alloc_mode_needs_an_interpreter),
        SAMPLING_TEST(a_pattern_as_long_as_the_interval_does_not_hide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
