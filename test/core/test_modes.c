/* Wall mode in a program without an interpreter, and the scaling of allocations. */
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>

#include "capture/plain_runtime.h"
#include "support/sampling.h"

static int64_t amount_of(const inprof_sample *sample, const char *type) {
    for (size_t i = 0; i < sample->value_count; i++)
        if (strcmp(sample->values[i].type, type) == 0) return sample->values[i].amount;
    return 0;
}

static void sleep_under(const char *value, int milliseconds) {
    inprof_tags *tags =
        inprof_tags_new(&(inprof_tag){inp_text_of("job"), inp_text_of(value)}, 1, NULL);
    inprof_tags_push(tags);
    poll(NULL, 0, milliseconds);
    inprof_tags_pop(tags);
    inprof_tags_release(tags);
}

static _Atomic uint64_t slept;

/* The other thread's tags are long and never repeat, so that they fill segment after segment. */
static void *sleep_or_churn(void *number) {
    uint64_t start = inprof_clock();
    if (*(size_t *)number == 0) {
        sleep_under("long", 1500);
        slept = inprof_clock() - start;
    }
    for (int turn = 0; !slept; turn++) {
        char value[1000];
        snprintf(value, sizeof value, "%0900d", turn);
        sleep_under(value, 2);
    }
    return NULL;
}

static void a_long_wait_runs_through_many_segments(void **state) {
    inprof_runtime_set(&inp_plain_runtime);
    start_sampling(state, "mode=wall rate=500 max_size=1MiB output=parts/");
    run_threads(2, sleep_or_churn);
    inprof_profile *profile = stop_sampling();
    inprof_runtime_set(&fake_runtime);
    int64_t wall = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (inp_text_is(tag_of(sample, "job"), "long")) wall += amount_of(sample, "wall");
    }
    assert_true(count_files("parts/*.inprof") > 1);
    assert_near(wall, slept, 0.05);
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

/* A fixed gap would give every sample to one site. */
static void a_pattern_as_long_as_the_interval_does_not_hide(void **state) {
    enum { ROUNDS = 10000, SIZE = 3 * INPROF_ALLOCATION_COST };
    static fake_function small = {.name = "small"}, large = {.name = "large"};
    inprof_gauge gauge = {0};
    start_sampling(state, "mode=alloc alloc_interval=8");
    for (int round = 0; round < ROUNDS; round++) {
        fake_call(&small, 1);
        for (int i = 0; i < 4; i++)
            inprof_allocation(&gauge, true, 0);
        fake_return(1);
        fake_call(&large, 1);
        inprof_allocation(&gauge, true, SIZE);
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
