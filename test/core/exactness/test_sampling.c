/* What samples hold, and what they weigh. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "os/capture/clock.h"
#include "support/sampling.h"

static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
static _Atomic uint64_t spent[INP_LENGTH(names)];

static void *switch_jobs(void *number) {
    static fake_function jobs[] = {{.name = "x"}, {.name = "y"}, {.name = "z"}};
    fake_function root = {.name = names[*(size_t *)number]};
    inprof_thread_name(0, inp_text_of(root.name));
    fake_call(&root, 1);
    for (uint64_t turn = 0, sampled = 0; turn < 3000 || sampled < 10; turn++) {
        uint32_t depth = (uint32_t)(1 + turn % 40);
        fake_tag("job", jobs[turn % 3].name);
        for (uint32_t line = 1; line <= depth; line++)
            fake_call(&jobs[turn % 3], line);
        uint64_t before = fake_samples();
        fake_spin(20e-6);
        sampled += fake_samples() - before;
        fake_return(depth);
    }
    fake_tag(NULL, NULL);
    fake_return(1);
    return NULL;
}

static void stacks_tags_and_threads_match(void **state) {
    start_sampling(state, "rate=5000 tags=host=here");
    run_threads(4, switch_jobs);
    inprof_profile *profile = stop_sampling();
    size_t checked = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (sample->frame_count < 2) continue;
        assert_true(inp_text_equal(sample->frames[0].name, sample->thread_name));
        assert_true(inp_text_is(tag_of(sample, "host"), "here"));
        for (size_t i = 1; i < sample->frame_count; i++) {
            assert_true(inp_text_equal(sample->frames[i].name, tag_of(sample, "job")));
            assert_int_equal(sample->frames[i].line, i);
        }
        checked++;
    }
    assert_in_range(checked, 40, 10000);
    assert_int_equal(figure(profile, "samples"), figure(NULL, "samples"));
    assert_int_equal(count_files("*"), 0);
}

static _Atomic uint64_t spent_in_all;

static void *work_by_number(void *number) {
    size_t i = *(size_t *)number;
    inprof_thread_announce();
    uint64_t start = inp_thread_cpu(0);
    fake_settle();
    spent[i] = fake_work_weighed(names[i], 0.12 * (double)(i + 1));
    spent_in_all += inp_thread_cpu(0) - start;
    return NULL;
}

static void totals_agree_with_thread_clocks(void **state) {
    start_sampling(state, "rate=1000");
    spent_in_all = 0;
    run_threads(2, work_by_number);
    inprof_profile *profile = stop_sampling();
    assert_near(total_in(profile, "a").cpu, spent[0], 0.15);
    assert_near(total_in(profile, "b").cpu, spent[1], 0.15);
    assert_near(total_in(profile, NULL).cpu, spent_in_all, 0.1);
}

static void a_deep_stack_keeps_both_ends(void **state) {
    static fake_function function = {.name = "deep"};
    start_sampling(state, "rate=1000 max_depth=9");
    for (uint32_t line = 1; line <= 100; line++)
        fake_call(&function, line);
    fake_work_sampled("leaf", 5);
    fake_return(100);
    inprof_profile *profile = stop_sampling();
    FOR_EACH_SAMPLE(sample, profile) {
        if (!has_leaf(sample, "leaf")) continue;
        const uint32_t lines[] = {1, 2, 3, 4, 0, 98, 99, 100, 1};
        assert_int_equal(sample->frame_count, 9);
        assert_true(inp_text_is(sample->frames[4].name, "(truncated)"));
        for (size_t i = 0; i < 9; i++)
            assert_int_equal(sample->frames[i].line, lines[i]);
    }
    assert_in_range(total_in(profile, "leaf").count, 1, figure(profile, "truncated"));
    assert_int_equal(figure(profile, "truncated"), figure(NULL, "truncated"));
}

static void a_refused_stack_counts_as_lost(void **state) {
    start_sampling(state, "rate=1000");
    fake_settle();
    fake_refuse(true);
    uint64_t cpu = fake_work_weighed("hidden", 0.08);
    fake_refuse(false);
    inprof_profile *profile = stop_sampling();
    assert_int_equal(total_in(profile, "hidden").count, 0);
    assert_near(total_in(profile, "(lost)").cpu, cpu, 0.25);
    assert_true(figure(profile, "stack") > 0);
    assert_int_equal(figure(profile, "stack"), figure(NULL, "stack"));
}

enum { FRESH_DEPTH = 48, FILE_SIZE = 3000, FRESH_SAMPLES = 100 };

static void spell_file(uint32_t serial, char file[FILE_SIZE + 1]) {
    memset(file, (int)('a' + serial % 26), FILE_SIZE);
    file[FILE_SIZE] = '\0';
}

static void *run_fresh_code(void *unused) {
    static _Atomic uint32_t last_serial;
    inprof_thread_announce();
    while (figure(NULL, "samples") < FRESH_SAMPLES) {
        uint32_t serial = ++last_serial;
        char name[16], file[FILE_SIZE + 1];
        fake_function functions[FRESH_DEPTH];
        snprintf(name, sizeof name, "%u", serial);
        spell_file(serial, file);
        fake_tag("serial", name);
        for (size_t i = 0; i < FRESH_DEPTH; i++) {
            functions[i] = (fake_function){.name = name, .file = file};
            fake_call(&functions[i], serial);
        }
        fake_spin(500e-6);
        fake_return(FRESH_DEPTH);
    }
    fake_tag(NULL, NULL);
    (void)unused;
    return NULL;
}

/* 100 samples of 144 KB go round the log of 2 MiB seven times. */
static void endless_new_names_are_never_wrong(void **state) {
    start_sampling(state, "rate=1000");
    run_threads(3, run_fresh_code);
    inprof_profile *profile = stop_sampling();
    size_t checked = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (sample->frames[0].line == 0) continue;
        char name[16], file[FILE_SIZE + 1];
        snprintf(name, sizeof name, "%u", sample->frames[0].line);
        spell_file(sample->frames[0].line, file);
        assert_true(inp_text_is(tag_of(sample, "serial"), name));
        for (size_t i = 0; i < sample->frame_count; i++) {
            assert_true(inp_text_is(sample->frames[i].name, name));
            assert_true(inp_text_is(sample->frames[i].file, file));
        }
        checked++;
    }
    assert_true(checked > FRESH_SAMPLES / 2);
    assert_int_equal(figure(profile, "names"), figure(NULL, "names"));
}

static pthread_barrier_t barrier;

static void *work_beside_the_others(void *number) {
    inprof_thread_announce();
    pthread_barrier_wait(&barrier);
    fake_work_sampled(names[*(size_t *)number], 2);
    return NULL;
}

static void threads_outnumber_the_shared_rings(void **state) {
    start_sampling(state, "rate=1000");
    pthread_barrier_init(&barrier, NULL, INP_LENGTH(names));
    run_threads(INP_LENGTH(names), work_beside_the_others);
    pthread_barrier_destroy(&barrier);
    inprof_profile *profile = stop_sampling();
    for (size_t i = 0; i < INP_LENGTH(names); i++)
        assert_true(total_in(profile, names[i]).count > 0);
    assert_int_equal(figure(profile, "samples"), figure(NULL, "samples"));
}

static void *live_briefly(void *number) {
    const char *name = names[*(size_t *)number];
    inprof_thread_name(0, inp_text_of(name));
    spent[0] += fake_work(name, 0.001);
    return NULL;
}

static void *live_until_sampled(void *number) {
    const char *name = names[*(size_t *)number];
    inprof_thread_name(0, inp_text_of(name));
    fake_work_sampled(name, 1);
    return NULL;
}

/* Those that no signal reaches must show as lost, once there are too many for chance. With 630 of
 * them and a tick of 4 ms, that is less than a quarter. */
static void threads_come_and_go(void **state) {
    start_sampling(state, "rate=1000");
    spent[0] = 0;
    for (int round = 0; round < 210; round++) {
        run_threads(3, live_briefly);
        if (round % 50 == 49) run_threads(3, live_until_sampled);
    }
    inprof_profile *profile = stop_sampling();
    size_t checked = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (sample->frames[0].line == 0) continue;
        assert_true(inp_text_equal(sample->frames[0].name, sample->thread_name));
        checked++;
    }
    assert_true(checked > 10);
    assert_true(total_in(profile, NULL).cpu > spent[0] / 4 * 3);
}

static void *work_unannounced(void *unused) {
    (void)unused;
    fake_work_weighed("a", 0.3);
    spent[0] = inp_thread_cpu(0);
    return NULL;
}

static void a_thread_that_says_nothing_is_found(void **state) {
    start_sampling(state, "rate=1000");
    run_threads(1, work_unannounced);
    inprof_profile *profile = stop_sampling();
    assert_true(total_in(profile, "a").count > 0);
    assert_near(total_in(profile, NULL).cpu, spent[0], 0.15);
}

static void errno_is_kept(void **state) {
    start_sampling(state, "rate=5000");
    errno = EXDEV;
    fake_work_sampled("a", 5);
    int after = errno;
    assert_int_equal(after, EXDEV);
    assert_true(total_in(stop_sampling(), "a").count > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_EACH_TIMER(stacks_tags_and_threads_match),
        UNDER_EACH_TIMER(totals_agree_with_thread_clocks),
        UNDER_EACH_TIMER(a_deep_stack_keeps_both_ends),
        UNDER_EACH_TIMER(a_refused_stack_counts_as_lost),
        UNDER_EACH_TIMER(endless_new_names_are_never_wrong),
        UNDER_EACH_TIMER(threads_outnumber_the_shared_rings),
        UNDER_EACH_TIMER(threads_come_and_go),
        SAMPLING_TEST(a_thread_that_says_nothing_is_found),
        UNDER_EACH_TIMER(errno_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
