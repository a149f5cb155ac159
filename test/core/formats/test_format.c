/* What is written is read back, merged and saved again without loss. */
#include <stdlib.h>

#include "load/load.h"
#include "support/recordings.h"

static void assert_described(char *description, const char *expected) {
    assert_string_equal(description, expected);
    free(description);
}

static void samples_come_back_in_order_of_time(void **state) {
    (void)state;
    rec_write_shop("shop");
    inprof_profile *profile = rec_load("shop");
    assert_described(
        rec_describe_samples(profile),
        "+1000 42/42 main: <module>@app.py:11 total@app.py:11 env=prod route=/cart"
        " samples 1 cpu 10000000\n"
        "+2000 42/43 worker: <module>@app.py:11 walk@app.py:11 walk@app.py:11 env=test"
        " samples 1 cpu 10000000\n"
        "+3000 42/42 main: <module>@app.py:11 total@app.py:11 env=prod route=/cart"
        " samples 1 cpu 20000000\n"
        "+4000 42/43 worker: <module>@app.py:11 (truncated)@app.py:11 walk@app.py:11"
        " samples 1 cpu 5000000\n"
        "+5000 42/0 (other threads): (native thread)@:0 env=prod samples 1 cpu 5000000\n"
        "+6000 42/42 main: (lost)@:0 env=prod samples 2 cpu 20000000\n"
        "+7000 42/0 (other threads): (native thread)@:0 env=prod samples 0 cpu 30000000\n");
    assert_described(
        rec_describe_stats(profile),
        "samples=5\nrate=100\nrequested_rate=100\ntimer=perf\nthreads=2\nprocesses=1\nmissed=0\n"
        "duration=1\ncpu=0.1\noverhead=0.003\ntruncated=1\ntags_dropped=4\n"
        "tags_cut=1\nthrottled=0\nerror=the disk is full\nmode=cpu\nwall=0\ncaveat=-\n"
        "lost.ring=2\nlost.names=0\nlost.stack=0\n"
        "lost.signal=0\nlost.disk=0\nlost.max_size=1\nlost.removed=0\n");
    assert_int_equal(rec_warning_count(profile), 0);
    inprof_profile_free(profile);
}

static void processes_are_told_apart_by_id_and_share_stacks(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    for (int i = 0; i < 3; i++) {
        inp_process_info process = rec_process(i ? "second" : "first", 42);
        if (i) process.timer = inp_text_of("thread");
        inp_chunk_writer *writer = rec_writer(process);
        if (i) rec_stack(writer, "unused");
        inp_chunk_sample(writer, REC_START, inp_chunk_thread(writer, 1, 42, inp_text_of("main")),
                         rec_stack(writer, "a;b"), 0, 1);
        inp_chunk_counters(writer, &(inp_counters){.tags_cut = 30 - 10 * (uint64_t)i});
        rec_finish(writer, &bytes);
    }
    rec_move_to_file("three", &bytes);
    inprof_profile *profile = rec_load("three");
    assert_int_equal(profile->stats.processes, 2);
    assert_int_equal(profile->stats.threads, 2);
    assert_int_equal(profile->stats.counters.tags_cut, 30 + 20);
    assert_string_equal(profile->stats.timer, "perf,thread");
    inprof_cursor *cursor = inprof_cursor_new(profile, NULL);
    uint32_t stack = inprof_cursor_next(cursor)->stack_id;
    assert_int_equal(inprof_cursor_next(cursor)->stack_id, stack);
    assert_int_equal(inprof_cursor_next(cursor)->stack_id, stack);
    assert_null(inprof_cursor_next(cursor));
    inprof_cursor_free(cursor);
    inprof_profile_free(profile);
}

/* Frees the profile. */
static void assert_survives_saving(inprof_profile *profile) {
    assert_true(inprof_profile_save(profile, "saved.inprof", NULL));
    inprof_profile *again = rec_load("saved.inprof");
    char *samples = rec_describe_samples(profile), *stats = rec_describe_stats(profile);
    assert_described(rec_describe_samples(again), samples);
    assert_described(rec_describe_stats(again), stats);
    assert_int_equal(rec_warning_count(again), 0);
    free(samples);
    free(stats);
    inprof_profile_free(again);
    inprof_profile_free(profile);
}

static void saving_keeps_the_process_as_it_was_described(void **state) {
    (void)state;
    rec_write_shop("shop");
    assert_survives_saving(rec_load("shop"));
    inp_process_info process = rec_process("shop", 42);
    inp_buffer packed = {0}, saved = rec_read_file("saved.inprof");
    inp_pack_process(&process, &packed);
    assert_non_null(memmem(saved.data, saved.size, packed.data, packed.size));
    inp_buffer_free(&packed);
    inp_buffer_free(&saved);
}

static void merging_and_saving_keep_totals(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= 60; seed += 3) {
        const char *paths[] = {"a", "b"};
        inp_buffer bytes = {0}, marks = {0};
        rec_random(seed, (int)seed * 3, &bytes, &marks);
        rec_random(seed + 1, 5, &bytes, &marks);
        rec_move_to_file("a", &bytes);
        rec_random(seed + 2, 5, &bytes, &marks);
        rec_move_to_file("b", &bytes);
        rec_mark all = INP_ITEMS(marks, rec_mark)[INP_COUNT(marks, rec_mark) - 1];
        inp_buffer_free(&marks);

        inprof_profile *totals = inp_load(paths, 2, &(inp_load_options){.totals_only = true}, NULL);
        inp_values sum = {0};
        for (uint32_t site = 0; site < totals->sites.count; site++)
            for (size_t i = 0; i < INP_TYPE_COUNT; i++)
                sum.of[i] += inp_total_at(totals, site)->of[i];
        assert_int_equal(sum.of[INP_TYPE_SAMPLES], all.samples + all.lost);
        assert_int_equal(sum.of[INP_TYPE_CPU], all.cpu);
        assert_int_equal(totals->events.size, 0);
        inprof_profile_free(totals);

        inprof_profile *profile = inprof_load(paths, 2, NULL);
        assert_int_equal(profile->stats.samples, all.samples);
        assert_int_equal(profile->stats.cpu, all.cpu);
        assert_survives_saving(profile);
    }
}

static void a_profile_of_several_chunks_survives_saving(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    inp_chunk_writer *writer = rec_writer(rec_process("big", 42));
    uint32_t thread = inp_chunk_thread(writer, 1, 42, inp_text_of("main"));
    for (int i = 0; i < 2000; i++) {
        inp_buffer value = {0};
        inp_buffer_printf(&value, "%1000d", i);
        inp_chunk_sample(writer, REC_START + i, thread, rec_stack(writer, "a;b"),
                         i % 2 ? rec_tag(writer, "k", value.data) : rec_tag(writer, "k", "v"), 1);
        inp_buffer_free(&value);
    }
    assert_true(inp_chunk_is_full(writer));
    rec_finish(writer, &bytes);
    rec_move_to_file("big", &bytes);
    assert_survives_saving(rec_load("big"));
}

static void a_slice_holds_only_its_range_of_time(void **state) {
    (void)state;
    rec_write_shop("shop");
    const inp_load_options slice = {.since = REC_START + 2000, .until = REC_START + 5000};
    inprof_profile *profile = inp_load(&(const char *){"shop"}, 1, &slice, NULL);
    assert_int_equal(profile->stats.samples, 4);
    assert_int_equal(profile->stats.lost[INP_CAUSE_RING], 0);
    assert_int_equal(profile->stats.cpu, 40000000);
    assert_int_equal(profile->stats.duration, 3000000);
    assert_survives_saving(profile);
}

static void totals_give_no_single_samples(void **state) {
    (void)state;
    rec_write_shop("shop");
    inprof_profile *profile =
        inp_load(&(const char *){"shop"}, 1, &(inp_load_options){.totals_only = true}, NULL);
    inprof_error error;
    assert_null(inprof_cursor_new(profile, &error));
    assert_false(inprof_profile_save(profile, "out.inprof", &error));
    assert_contains(error.message, "no single samples");
    inprof_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(samples_come_back_in_order_of_time),
        rec_test(processes_are_told_apart_by_id_and_share_stacks),
        rec_test(saving_keeps_the_process_as_it_was_described),
        rec_test(merging_and_saving_keep_totals),
        rec_test(a_profile_of_several_chunks_survives_saving),
        rec_test(a_slice_holds_only_its_range_of_time),
        rec_test(totals_give_no_single_samples),
    };
    return cmocka_run_group_tests_name("format", tests, NULL, NULL);
}
