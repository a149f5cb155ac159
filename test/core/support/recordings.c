#include "recordings.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "live/layout.h"

int rec_enter_directory(void **state) {
    const char *parent = getenv("TMPDIR");
    inp_buffer path = {0};
    inp_buffer_printf(&path, "%s/inprof-test-XXXXXX", parent ? parent : "/tmp");
    *state = path.data;
    return path.data && mkdtemp(path.data) ? chdir(path.data) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int rec_leave_directory(void **state) {
    int result = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

void rec_assert_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part)) return;
    print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(null)");
    _fail(file, line);
}

void rec_write_file(const char *path, inprof_text bytes) {
    unlink(path); /* truncating makes some file systems flush */
    FILE *file = fopen(path, "wb");
    bool written = file && (!bytes.size || fwrite(bytes.data, bytes.size, 1, file) == 1);
    assert_true(file && fclose(file) == 0 && written);
}

void rec_move_to_file(const char *path, inp_buffer *bytes) {
    rec_write_file(path, inp_buffer_text(bytes));
    inp_buffer_free(bytes);
}

inp_buffer rec_read_file(const char *path) {
    gzFile file = gzopen(path, "rb");
    assert_non_null(file);
    inp_buffer bytes = {0};
    char piece[4096];
    for (int got; (got = gzread(file, piece, sizeof piece)) > 0;)
        inp_buffer_append(&bytes, piece, (size_t)got);
    assert_int_equal(gzclose(file), Z_OK);
    assert_true(inp_buffer_printf(&bytes, "%s", ""));
    return bytes;
}

inp_process_info rec_process(const char *id, int64_t pid) {
    static const inprof_text command[] = {{"python3", 7}, {"app.py", 6}};
    static const inprof_tag tags[] = {{{"env", 3}, {"prod", 4}}};
    return (inp_process_info){.id = inp_text_of(id),
                              .parent_id = inp_text_of(""),
                              .pid = pid,
                              .parent_pid = 1,
                              .start = REC_START,
                              .command = command,
                              .command_count = INP_LENGTH(command),
                              .runtime = inp_text_of("cpython 3.13.1"),
                              .mode = inp_text_of("cpu"),
                              .timer = inp_text_of("perf"),
                              .rate = 100,
                              .tags = tags,
                              .tag_count = INP_LENGTH(tags)};
}

inp_chunk_writer *rec_writer(inp_process_info process) {
    inp_buffer packed = {0};
    inp_pack_process(&process, &packed);
    inp_chunk_writer *writer = inp_chunk_writer_new(inp_buffer_text(&packed));
    inp_buffer_free(&packed);
    assert_non_null(writer);
    return writer;
}

uint32_t rec_stack(inp_chunk_writer *writer, const char *names) {
    uint32_t stack = 0;
    while (*names) {
        inprof_text name = {names, strcspn(names, ";")};
        uint32_t function = inp_chunk_function(writer, name, inp_text_of("app.py"), 10);
        stack = inp_chunk_stack(writer, stack, function, 11);
        names += name.size + (names[name.size] == ';');
    }
    return stack;
}

uint32_t rec_tag(inp_chunk_writer *writer, const char *key, const char *value) {
    return inp_chunk_tags(writer, &(inprof_tag){inp_text_of(key), inp_text_of(value)}, 1);
}

void rec_finish(inp_chunk_writer *writer, inp_buffer *out) {
    assert_true(inp_chunk_end_block(writer, REC_START + 1000000, out));
    inp_chunk_writer_free(writer);
}

void rec_plain(inp_process_info process, const char *names, int count, inp_buffer *out) {
    inp_chunk_writer *writer = rec_writer(process);
    uint32_t thread = inp_chunk_thread(writer, 1, process.pid, inp_text_of("main"));
    uint32_t stack = rec_stack(writer, names);
    for (int64_t i = 1; i <= count; i++)
        inp_chunk_sample(writer, REC_START + i * 1000, thread, stack, 0, 10000);
    rec_finish(writer, out);
}

static void append_uint32(inp_buffer *out, uint64_t value) {
    const uint8_t bytes[] = {0xce, (uint8_t)(value >> 24), (uint8_t)(value >> 16),
                             (uint8_t)(value >> 8), (uint8_t)value};
    inp_buffer_append(out, bytes, sizeof bytes);
}

void rec_block(inprof_text body, inp_buffer *out) {
    inp_buffer_append(out, INP_BLOCK_MAGIC "\x01", INP_BLOCK_MAGIC_SIZE + 1);
    append_uint32(out, body.size);
    append_uint32(out, crc32(0, (const Bytef *)body.data, (uInt)body.size));
    assert_true(inp_buffer_append(out, body.data, body.size));
}

void rec_shop(inp_buffer *out) {
    inp_chunk_writer *writer = rec_writer(rec_process("shop", 42));
    uint32_t first = inp_chunk_thread(writer, 1, 42, inp_text_of("main"));
    uint32_t worker = inp_chunk_thread(writer, 2, 43, inp_text_of("Thread-1"));
    uint32_t cart = rec_tag(writer, "route", "/cart");
    uint32_t total = rec_stack(writer, "<module>;total");
    inp_chunk_sample(writer, REC_START + 1000, first, total, cart, 10000);
    inp_chunk_sample(writer, REC_START + 3000, first, total, cart, 20000);
    inp_chunk_sample(writer, REC_START + 2000, worker, rec_stack(writer, "<module>;walk;walk"),
                     rec_tag(writer, "env", "test"), 10000);
    inp_chunk_counters(writer, &(inp_counters){.overhead = 2000000, .tags_cut = 1});
    assert_true(inp_chunk_end_block(writer, REC_START + 3000, out));

    worker = inp_chunk_thread(writer, 2, 43, inp_text_of("worker"));
    inp_chunk_sample(writer, REC_START + 4000, worker,
                     rec_stack(writer, "<module>;(truncated);walk"), rec_tag(writer, "env", ""),
                     5000);
    inp_chunk_sample(writer, REC_START + 5000, 0, 0, 0, 5000);
    inp_chunk_gap(writer, REC_START + 6000, first, INP_CAUSE_RING, 2, 20000);
    inp_chunk_gap(writer, REC_START + 7000, 0, INP_CAUSE_NATIVE, 3, 30000);
    inp_chunk_counters(writer,
                       &(inp_counters){.overhead = 3000000, .tags_dropped = 4, .expired = 1});
    inp_chunk_error(writer, inp_text_of("the disk is full"));
    rec_finish(writer, out);
}

void rec_write_plain(const char *path, const char *id, int count) {
    inp_buffer bytes = {0};
    rec_plain(rec_process(id, 42), "main", count, &bytes);
    rec_move_to_file(path, &bytes);
}

void rec_write_shop(const char *path) {
    inp_buffer bytes = {0};
    rec_shop(&bytes);
    rec_move_to_file(path, &bytes);
}

static uint32_t pick(uint64_t *state, uint32_t choices) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % choices;
}

static void add_random_event(inp_chunk_writer *writer, uint64_t *state, int64_t time,
                             rec_mark *mark) {
    static const char *const stacks[] = {"", "a", "a;b", "a;b;a", "c;(truncated);b"};
    static const char *const values[] = {"", "prod", "x"};
    uint32_t serial = pick(state, 3), cpu = pick(state, 20000), count = pick(state, 4);
    uint32_t thread = serial ? inp_chunk_thread(writer, serial, serial, inp_text_of("t")) : 0;
    mark->cpu += (uint64_t)cpu * 1000;
    if (pick(state, 5) == 0) {
        inp_cause cause = pick(state, INP_CAUSE_MAX_SIZE);
        inp_chunk_gap(writer, time, thread, cause, count, cpu);
        if (cause != INP_CAUSE_NATIVE) mark->lost += count;
        return;
    }
    uint32_t tags = rec_tag(writer, count % 2 ? "env" : "k", values[pick(state, 3)]);
    inp_chunk_sample(writer, time, thread, rec_stack(writer, stacks[pick(state, 5)]), tags, cpu);
    mark->samples++;
}

void rec_random(uint32_t seed, int blocks, inp_buffer *out, inp_buffer *marks) {
    char id[17];
    snprintf(id, sizeof id, "%016" PRIx32, seed);
    inp_chunk_writer *writer = rec_writer(rec_process(id, seed));
    size_t known = INP_COUNT(*marks, rec_mark);
    rec_mark mark = known ? INP_ITEMS(*marks, rec_mark)[known - 1] : (rec_mark){0};
    uint64_t state = seed;
    int64_t time = REC_START + seed % 1000; /* no two events of different seeds tie */
    for (int block = 0; block < blocks; block++) {
        mark.opens_chunk = block == 0 || pick(&state, 3) == 0;
        if (mark.opens_chunk) inp_chunk_restart(writer);
        for (uint32_t left = 1 + pick(&state, 6); left > 0; left--)
            add_random_event(writer, &state, time += 1000, &mark);
        assert_true(inp_chunk_end_block(writer, time, out));
        mark.end = out->size;
        inp_buffer_append(marks, &mark, sizeof mark);
    }
    inp_chunk_writer_free(writer);
}

inprof_profile *rec_load(const char *path) {
    inprof_error error;
    inprof_profile *profile = inprof_load(&path, 1, &error);
    if (!profile) fail_msg("%s", error.message);
    return profile;
}

size_t rec_warning_count(const inprof_profile *profile) {
    size_t count = 0;
    while (inprof_profile_warning(profile, count))
        count++;
    return count;
}

#define TEXT(text) (int)(text).size, (text).data

char *rec_describe_samples(const inprof_profile *profile) {
    inp_buffer out = {0};
    inp_buffer_printf(&out, "%s", "");
    inprof_cursor *cursor = inprof_cursor_new(profile, NULL);
    assert_non_null(cursor);
    for (const inprof_sample *sample; (sample = inprof_cursor_next(cursor));) {
        inp_buffer_printf(
            &out, "+%" PRId64 " %" PRId64 "/%" PRId64 " %.*s:", sample->time / 1000 - REC_START,
            sample->pid, sample->thread_id, TEXT(sample->thread_name));
        for (const inprof_frame *at = sample->frames; at < sample->frames + sample->frame_count;
             at++)
            inp_buffer_printf(&out, " %.*s@%.*s:%" PRIu32, TEXT(at->name), TEXT(at->file),
                              at->line);
        for (const inprof_tag *at = sample->tags; at < sample->tags + sample->tag_count; at++)
            inp_buffer_printf(&out, " %.*s=%.*s", TEXT(at->key), TEXT(at->value));
        for (const inprof_value *at = sample->values; at < sample->values + sample->value_count;
             at++)
            inp_buffer_printf(&out, " %s %" PRId64, at->type, at->amount);
        inp_buffer_printf(&out, "\n");
    }
    inprof_cursor_free(cursor);
    return out.data;
}

static void describe_stat(const inprof_stat *stat, void *out) {
    inp_buffer_printf(out, "%s%s=", stat->group ? "lost." : "", stat->name);
    if (stat->type == INPROF_STAT_COUNT) inp_buffer_printf(out, "%" PRIu64 "\n", stat->count);
    if (stat->type == INPROF_STAT_REAL) inp_buffer_printf(out, "%.9g\n", stat->real);
    if (stat->type == INPROF_STAT_TEXT)
        inp_buffer_printf(out, "%s\n", stat->text ? stat->text : "-");
}

char *rec_describe_stats(const inprof_profile *profile) {
    inp_buffer out = {0};
    inprof_profile_stats(profile, describe_stat, &out);
    return out.data;
}

void rec_write_live(const char *path, inp_process_info process, uint32_t segment, uint64_t size) {
    inp_buffer packed = {0}, bytes = {0};
    inp_pack_process(&process, &packed);
    inp_live_header header = {
        .version = INP_LIVE_VERSION,
        .process_size = (uint32_t)packed.size,
        .names_offset = 4096,
        .names_capacity = 4096,
        .rings_offset = 8192,
        .ring_capacity = 4096,
        .checkpoints = {{.segment = segment, .size = size, .time = REC_START}}};
    memcpy(header.magic, INP_LIVE_MAGIC, sizeof header.magic);
    header.loose_gaps[INP_CAUSE_RING].count = 9;
    inp_buffer_append(&bytes, &header, sizeof header);
    inp_buffer_append(&bytes, packed.data, packed.size);
    inp_buffer_free(&packed);
    rec_move_to_file(path, &bytes);
    assert_int_equal(truncate(path, (off_t)inp_live_size(&header)), 0);
}
