/* Tags for every thread of the process: in samples, in gaps, in waits and in a live file. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/handler.h"
#include "capture/plain_runtime.h"
#include "capture/process_tags.h"
#include "os/capture/system.h"
#include "support/emulation.h"
#include "support/sampling.h"

enum { ROUNDS = 2 };

static inprof_tags *tags_of(const char *key, const char *value) {
    return inprof_tags_new(&(inprof_tag){inp_text_of(key), inp_text_of(value)}, 1, NULL);
}

static inprof_tags *begin_block(const char *key, const char *value) {
    inprof_tags *tags = tags_of(key, value);
    assert_true(inprof_tags_push_process(tags));
    return tags;
}

static void end_block(inprof_tags *tags) {
    assert_true(inprof_tags_pop_process(tags));
    inprof_tags_release(tags);
}

/* An empty value stands for none. */
static bool every_thread_has(const char *key, const char *value) {
    const inp_process_layer *layer = inp_current_process_layer;
    inprof_tags *tags = layer ? inprof_tags_retain(layer->tags) : NULL;
    inprof_tag listed[INPROF_MAX_TAGS];
    inprof_text found = inp_text_of("");
    for (size_t i = inprof_tags_list(tags, listed); i-- > 0;)
        if (inp_text_is(listed[i].key, key)) found = listed[i].value;
    bool has = inp_text_is(found, value);
    inprof_tags_release(tags);
    return has;
}

/* A thread that does what it is asked, one thing at a time. */
static struct {
    pthread_t thread;
    pid_t id;
    sem_t asked, done;
    void (*task)(void);
} helper;

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *serve(void *unused) {
    helper.id = inp_thread_id();
    sem_post(&helper.done);
    for (await(&helper.asked); helper.task; await(&helper.asked)) {
        helper.task();
        sem_post(&helper.done);
    }
    return unused;
}

static void start_helper(void) {
    sem_init(&helper.asked, 0, 0);
    sem_init(&helper.done, 0, 0);
    pthread_create(&helper.thread, NULL, serve, NULL);
    await(&helper.done);
}

/* NULL ends the thread. */
static void ask_helper(void (*task)(void)) {
    helper.task = task;
    sem_post(&helper.asked);
    if (task)
        await(&helper.done);
    else
        pthread_join(helper.thread, NULL);
}

static inprof_tags *helpers_block;

static void begin_tenant_b(void) {
    helpers_block = begin_block("tenant", "b");
}

static void end_tenant_b(void) {
    end_block(helpers_block);
}

static void the_inner_block_wins_and_two_threads_that_disagree_give_no_value(void **state) {
    (void)state;
    start_helper();
    inprof_tags *outer = begin_block("tenant", "a"), *step = begin_block("step", "join");
    inprof_tags *inner = begin_block("tenant", "b");
    ask_helper(begin_tenant_b);
    assert_true(every_thread_has("tenant", "b"));
    end_block(inner);
    assert_true(every_thread_has("tenant", "") && every_thread_has("step", "join"));
    end_block(outer);
    assert_true(every_thread_has("tenant", "b") && every_thread_has("step", "join"));
    ask_helper(end_tenant_b);
    end_block(step);
    assert_null(inp_current_process_layer);
    ask_helper(NULL);
}

static void a_child_keeps_the_blocks_of_the_thread_that_forked(void **state) {
    (void)state;
    start_helper();
    ask_helper(begin_tenant_b);
    inprof_tags *step = begin_block("step", "join");
    pid_t child = fork();
    if (child == 0) {
        bool is_right = every_thread_has("step", "join") && every_thread_has("tenant", "");
        inprof_process_tags_forget();
        _exit(is_right && every_thread_has("step", "") ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    end_block(step);
    ask_helper(end_tenant_b);
    ask_helper(NULL);
}

static void work_with_no_tags(void) {
    fake_work_sampled("bare", 3);
}

static void work_with_own_tags(void) {
    fake_tag("route", "/");
    fake_work_sampled("beside", 3);
    fake_tag("step", "own");
    fake_work_sampled("over", 3);
    fake_tag("step", "");
    fake_work_sampled("removed", 3);
    fake_tag(NULL, NULL);
}

static void check_steps(const inprof_profile *profile, const char *leaf, const char *step) {
    assert_true(total_in(profile, leaf).count > 0);
    FOR_EACH_SAMPLE(sample, profile) {
        if (!has_leaf(sample, leaf)) continue;
        assert_true(inp_text_is(tag_of(sample, "step"), step));
        assert_int_equal(inp_text_is(tag_of(sample, "route"), "/"), has_leaf(sample, "beside"));
    }
}

static void check_own_tags(const inprof_profile *profile) {
    check_steps(profile, "beside", "join");
    check_steps(profile, "over", "own");
    check_steps(profile, "removed", "");
}

static void a_block_lies_between_a_threads_tags_and_those_of_start(void **state) {
    inprof_tags *block = begin_block("step", "join");
    start_helper();
    start_sampling(state, "rate=1000 tags=step=none");
    ask_helper(work_with_own_tags);
    end_block(block);
    ask_helper(work_with_no_tags);
    ask_helper(NULL);
    inprof_profile *profile = stop_sampling();
    check_own_tags(profile);
    check_steps(profile, "bare", "none");
}

static void a_killed_process_leaves_them_in_its_live_file(void **state) {
    skip_under_qemu();
    pid_t child = fork();
    if (child == 0) {
        start_sampling(state, "rate=1000 output=parts/");
        if (!park_drain()) _exit(1);
        begin_block("step", "join");
        work_with_own_tags();
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    check_own_tags(load_recording("parts"));
}

static uint64_t burned;

static void burn(void) {
    burned = fake_burn(0.02);
}

static void block_signals(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static uint64_t amount_under(const inprof_profile *profile, const char *step, const char *type,
                             bool (*counts)(const inprof_sample *)) {
    uint64_t amount = 0;
    FOR_EACH_SAMPLE(sample, profile) {
        if (!counts(sample) || !inp_text_is(tag_of(sample, "step"), step)) continue;
        for (size_t i = 0; i < sample->value_count; i++)
            if (strcmp(sample->values[i].type, type) == 0) amount += sample->values[i].amount;
    }
    return amount;
}

static bool is_of_another_thread(const inprof_sample *sample) {
    return sample->thread_id != inp_thread_id();
}

/* Only the edges can tell the blocks apart, since the drain thread is away. The work is done by
 * `turn` twice under the first, once under the second, and once under neither. */
static void check_alternating_blocks(void (*turn)(void)) {
    const char *steps[] = {"first", "second", "first", ""};
    uint64_t truth[4] = {0};
    assert_true(park_drain());
    for (size_t i = 0; i < (size_t)4 * ROUNDS; i++) {
        inprof_tags *block = *steps[i % 4] ? begin_block("step", steps[i % 4]) : NULL;
        turn();
        truth[i % 4 == 2 ? 0 : i % 4] += burned;
        if (block) end_block(block);
    }
    inprof_unpark();
    inprof_profile *profile = stop_sampling();
    assert_true(inprof_profile_save(profile, "again.inprof", NULL));
    const inprof_profile *both[] = {profile, load_recording("again.inprof")};
    for (size_t i = 0; i < 4; i++)
        assert_near(amount_under(both[i / 2], steps[i % 2], "cpu", is_of_another_thread),
                    truth[i % 2], 0.15);
}

static void burn_on_a_new_thread(void) {
    start_helper();
    ask_helper(burn);
    ask_helper(NULL);
}

static void threads_that_come_and_go_have_the_tags_of_their_block(void **state) {
    start_sampling(state, "");
    check_alternating_blocks(burn_on_a_new_thread);
}

static void burn_on_the_helper(void) {
    ask_helper(burn);
}

static void so_has_a_pool_that_blocks_every_signal(void **state) {
    start_sampling(state, "");
    start_helper();
    ask_helper(block_signals);
    check_alternating_blocks(burn_on_the_helper);
    ask_helper(NULL);
}

static atomic_bool is_racing;

static void *sample_under_own_tags(void *unused) {
    fake_tag("route", "/");
    fake_work_sampled("beside", 30);
    fake_tag(NULL, NULL);
    is_racing = false;
    return unused;
}

/* The two keys come and go together, so a sample with one alone would be of no instant. */
static void blocks_may_change_while_other_threads_are_sampled(void **state) {
    start_sampling(state, "rate=2000");
    pthread_t thread;
    is_racing = true;
    pthread_create(&thread, NULL, sample_under_own_tags, NULL);
    for (size_t turn = 0; is_racing; turn++) {
        inprof_text value = inp_text_of(turn % 2 ? "odd" : "even");
        inprof_tag both[] = {{inp_text_of("step"), value}, {inp_text_of("again"), value}};
        inprof_tags *block = inprof_tags_new(both, 2, NULL);
        assert_true(inprof_tags_push_process(block));
        end_block(block);
    }
    pthread_join(thread, NULL);
    inprof_profile *profile = stop_sampling();
    assert_true(total_in(profile, "beside").count > 0);
    FOR_EACH_SAMPLE(sample, profile) {
        assert_true(inp_text_equal(tag_of(sample, "step"), tag_of(sample, "again")));
        assert_true(!has_leaf(sample, "beside") || inp_text_is(tag_of(sample, "route"), "/"));
    }
}

/* Ticks have missed the time before the block, and its beginning is where that comes to light. */
static void time_that_is_owed_from_before_a_block_does_not_get_its_tags(void **state) {
    inprof_runtime_set(&inp_plain_runtime);
    start_sampling(state, "timer=thread rate=1");
    inprof_span_end(NULL, true);
    fake_burn(0.002);
    inp_thread *self = inp_thread_table_find(inp_active_sampler->threads, inp_thread_id());
    self->spans.is_mixed = self->timer.start_afresh = false;
    self->spans.untagged.deficit = (int64_t)(100 * INP_SECOND);
    end_block(begin_block("step", "join"));
    inprof_profile *profile = stop_sampling();
    check_steps(profile, "(between ticks)", "");
}

static bool is_of_helper(const inprof_sample *sample) {
    return sample->thread_id == helper.id;
}

static void await_wait_under(const char *step) {
    for (bool is_seen = false; !is_seen; poll(NULL, 0, 5)) {
        inprof_profile *profile = inprof_snapshot(0, NULL);
        is_seen = amount_under(profile, step, "wall", is_of_helper) > 0;
        inprof_profile_free(profile);
    }
}

static void a_wait_is_cut_at_each_edge(void **state) {
    inprof_runtime_set(&inp_plain_runtime);
    start_helper();
    start_sampling(state, "mode=wall rate=500 tags=step=none");
    await_wait_under("none");
    inprof_tags *outer = begin_block("step", "outer"), *inner = begin_block("step", "inner");
    await_wait_under("inner");
    end_block(inner);
    await_wait_under("outer");
    end_block(outer);
    ask_helper(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(the_inner_block_wins_and_two_threads_that_disagree_give_no_value),
        SAMPLING_TEST(a_child_keeps_the_blocks_of_the_thread_that_forked),
        SAMPLING_TEST(a_block_lies_between_a_threads_tags_and_those_of_start),
        SAMPLING_TEST(a_killed_process_leaves_them_in_its_live_file),
        SAMPLING_TEST_WITH(threads_that_come_and_go_have_the_tags_of_their_block, "mode=cpu"),
        SAMPLING_TEST_WITH(threads_that_come_and_go_have_the_tags_of_their_block, "mode=wall"),
        SAMPLING_TEST(so_has_a_pool_that_blocks_every_signal),
        SAMPLING_TEST(blocks_may_change_while_other_threads_are_sampled),
        SAMPLING_TEST(time_that_is_owed_from_before_a_block_does_not_get_its_tags),
        SAMPLING_TEST(a_wait_is_cut_at_each_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
