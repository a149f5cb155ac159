/* The handler's data structures, driven without a timer. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "capture/capture.h"
#include "capture/thread_table.h"
#include "inprof/name_cache.h"
#include "support/sampling.h"
#include "support/seeded.h"

enum { CAPACITY = 4096, RECORDS = 20000 };

static char bytes[CAPACITY];
static inp_ring_state ring_state;
static inp_ring ring = {.state = &ring_state, .buffer = {bytes, CAPACITY}};
static inp_name_log_state log_state;
static inp_name_log names;

static int reset(void **state) {
    (void)state;
    ring_state.head = ring_state.tail = ring.lap = 0;
    ring.rewinds = false;
    names = (inp_name_log){.state = &log_state, .buffer = {bytes, CAPACITY}};
    inp_name_log_reset(&names);
    return 0;
}

static void a_full_ring_refuses(void **state) {
    (void)state;
    for (size_t i = 0; i < CAPACITY / sizeof(inp_record); i++)
        assert_true(inp_ring_put(&ring, &(inp_record){0}, &(inp_frame){0}));
    assert_false(inp_ring_put(&ring, &(inp_record){0}, &(inp_frame){0}));
    ring_state.tail = sizeof(inp_record);
    assert_false(inp_ring_put(&ring, &(inp_record){.depth = 1}, &(inp_frame){0}));
    assert_true(inp_ring_put(&ring, &(inp_record){0}, &(inp_frame){0}));
}

static void *fill_ring(void *unused) {
    uint64_t seed = 1;
    for (uint32_t serial = 0; serial < RECORDS; serial++) {
        inp_frame frames[32];
        inp_record record = {.cpu = serial, .depth = (uint16_t)seeded_below(&seed, 32)};
        for (uint32_t i = 0; i < record.depth; i++)
            frames[i] = (inp_frame){serial, i};
        while (!inp_ring_put(&ring, &record, frames))
            sched_yield();
    }
    return unused;
}

static void a_ring_passes_whole_records_in_order(void **state) {
    (void)state;
    pthread_t writer;
    pthread_create(&writer, NULL, fill_ring, NULL);
    for (uint32_t serial = 0; serial < RECORDS; serial++) {
        while (ring_state.head == ring_state.tail)
            sched_yield();
        uint64_t at = inp_ring_first(&ring);
        inp_record record;
        inp_frame frames[32] = {{0}};
        inp_ring_buffer_read(ring.buffer, at, &record, sizeof record);
        assert_int_equal(record.cpu, serial);
        inp_ring_buffer_read(ring.buffer, at + sizeof record, frames,
                             record.depth * sizeof *frames);
        for (uint32_t i = 0; i < record.depth; i++)
            assert_true(frames[i].function == serial && frames[i].line == i);
        ring_state.tail = at + inp_record_size(record.depth);
    }
    pthread_join(writer, NULL);
}

static void a_ring_that_rewinds_does_so_only_when_empty(void **state) {
    ring.rewinds = true;
    a_ring_passes_whole_records_in_order(state);
    assert_true(inp_ring_put(&ring, &(inp_record){0}, &(inp_frame){0}));
    assert_int_equal(inp_ring_buffer_offset(ring.buffer, inp_ring_first(&ring)), 0);
    for (size_t i = 1; i < CAPACITY / sizeof(inp_record); i++)
        assert_true(inp_ring_put(&ring, &(inp_record){0}, &(inp_frame){0}));
    assert_false(inp_ring_put(&ring, &(inp_record){0}, &(inp_frame){0}));
}

/* A name's text follows from its line. */
static inprof_name add_name(uint32_t line) {
    char text[100];
    memset(text, (int)(line % 256), sizeof text);
    return inp_name_log_add(&names, (inprof_text){text, line % 50}, (inprof_text){text, line % 7},
                            line);
}

static bool is_intact(inprof_name name, uint32_t line) {
    inp_name_entry entry;
    uint64_t at;
    unsigned char text[100] = {0};
    if (!inp_name_log_find(&names, inp_name_ref_of(name), &entry, &at) || entry.line != line ||
        entry.text_size != line % 50 || entry.detail_size != line % 7)
        return false;
    inp_ring_buffer_read(names.buffer, at, text, entry.text_size + entry.detail_size);
    for (size_t i = 0; i < entry.text_size + entry.detail_size; i++)
        if (text[i] != line % 256) return false;
    return true;
}

static void names_last_until_released(void **state) {
    (void)state;
    inprof_name first = add_name(1);
    assert_true(first >= inp_name_log_oldest_fresh(&names));
    while (add_name(2))
        continue;
    assert_true(first < inp_name_log_oldest_fresh(&names));
    assert_true(inp_name_log_is_filling(&names));
    assert_true(is_intact(first, 1));
    inp_name_log_release(&names, log_state.head);
    assert_false(is_intact(first, 1));
    assert_true(is_intact(add_name(3), 3));
}

enum { WRITERS = 4, NAMES_EACH = 5000 };
static _Atomic inprof_name handed_over[WRITERS];

/* As a handler does, each hands a name over only once it is whole. */
static void *write_names(void *slot) {
    for (uint32_t line = 1; line <= NAMES_EACH; line++) {
        inprof_name name;
        while (*(_Atomic inprof_name *)slot || !(name = add_name(line)))
            sched_yield();
        *(_Atomic inprof_name *)slot = name;
    }
    return NULL;
}

static void several_writers_never_spoil_a_name(void **state) {
    (void)state;
    pthread_t writers[WRITERS];
    uint32_t lines[WRITERS] = {0};
    for (size_t i = 0; i < WRITERS; i++)
        pthread_create(&writers[i], NULL, write_names, (void *)&handed_over[i]);
    size_t wrong = 0;
    for (size_t left = WRITERS * NAMES_EACH; left > 0; sched_yield()) {
        uint64_t head = log_state.head;
        for (size_t i = 0; i < WRITERS; i++) {
            inprof_name name = handed_over[i];
            if (!name) continue;
            lines[i]++, left--;
            wrong += name >= log_state.floor && !is_intact(name, lines[i]);
            handed_over[i] = 0;
        }
        inp_name_log_release(&names, head);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
    assert_int_equal(wrong, 0);
}

static char *unreadable;
static inprof_name overtakers[1000];

/* Stands for the rest of the process, which goes on while one writer has lost its core. */
static void overtake(int signal) {
    (void)signal;
    for (uint32_t line = 0; line < INP_LENGTH(overtakers); line++) {
        overtakers[line] = add_name(line);
        inp_name_log_release(&names, log_state.head);
    }
    mprotect(unreadable, 1, PROT_READ);
}

static void a_stalled_writer_spoils_no_later_name(void **state) {
    (void)state;
    struct sigaction previous;
    unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = overtake}, &previous);
    assert_true(inp_name_log_add(&names, (inprof_text){unreadable, 500}, (inprof_text){0}, 0));
    sigaction(SIGSEGV, &previous, NULL);
    munmap(unreadable, 1);
    for (uint32_t line = 0; line < INP_LENGTH(overtakers); line++)
        if (overtakers[line] >= log_state.floor) assert_true(is_intact(overtakers[line], line));
    inp_name_log_release(&names, log_state.head);
    assert_true(add_name(49));
}

static void the_thread_table_agrees_with_a_list(void **state) {
    (void)state;
    static inp_thread_table table;
    static inp_thread threads[300];
    bool is_in[INP_LENGTH(threads)] = {false};
    uint64_t seed = 2;
    for (int step = 0; step < 10000; step++) {
        uint32_t i = seeded_below(&seed, INP_LENGTH(threads));
        threads[i].id = (pid_t)(1 + i % 3 + i / 3 * 2048); /* so that they collide */
        assert_ptr_equal(inp_thread_table_find(&table, threads[i].id),
                         is_in[i] ? &threads[i] : NULL);
        if (is_in[i])
            inp_thread_table_remove(&table, threads[i].id);
        else
            assert_true(inp_thread_table_add(&table, &threads[i]));
        is_in[i] = !is_in[i];
    }
}

static void check_truncation(uint32_t max_depth, uint32_t depth) {
    inp_frame frames[16];
    reset(NULL);
    inprof_capture capture = {.names = &names,
                              .oldest_name = inp_name_log_oldest_fresh(&names),
                              .frames = frames,
                              .max_depth = max_depth};
    for (uint32_t line = 1; line <= depth; line++)
        inprof_capture_frame(&capture, 0, line);
    uint32_t kept = inp_capture_finish(&capture), half = max_depth / 2;
    assert_int_equal(kept, depth < max_depth ? depth : max_depth);
    for (uint32_t i = 0; i < kept; i++) {
        bool is_marker = depth > max_depth && i == half;
        assert_int_equal(frames[i].function != 0, is_marker);
        assert_int_equal(frames[i].line, is_marker ? 0 : i + 1 + (i < half ? 0 : depth - kept));
    }
}

static void truncation_keeps_both_ends_at_every_depth(void **state) {
    (void)state;
    for (uint32_t max_depth = 3; max_depth <= 16; max_depth++)
        for (uint32_t depth = 0; depth < 60; depth++)
            check_truncation(max_depth, depth);
}

static void a_guarded_read_survives_a_bad_address(void **state) {
    (void)state;
    uint64_t from = 7, to = 0;
    assert_true(inprof_guarded_read(&to, (uintptr_t)&from, sizeof to));
    assert_int_equal(to, 7);
    assert_false(inprof_guarded_read(&to, 8, sizeof to));
    assert_false(inprof_guarded_read(&to, UINTPTR_MAX - 3, sizeof to));
}

static uintptr_t sifted;

static bool keep_the_odd(uintptr_t function) {
    sifted += function;
    return function % 2;
}

static void a_sift_meets_every_entry_of_the_cache(void **state) {
    (void)state;
    static inprof_name_cache cache;
    inprof_cached found;
    for (int round = 0; round < 2; round++) {
        for (uintptr_t function = 1; function <= 100; function++)
            inprof_cache_add(&cache, function, 0, &(inprof_cached){.name = function});
        inprof_cache_sift(&cache, keep_the_odd);
        for (uintptr_t function = 1; function <= 100; function++)
            assert_int_equal(inprof_cache_find(&cache, function, 0, &found), function % 2);
        sifted = 0;
        inprof_cache_sift(&cache, keep_the_odd);
        assert_int_equal(sifted, 50 * 50);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_full_ring_refuses, reset),
        cmocka_unit_test_setup(a_ring_passes_whole_records_in_order, reset),
        cmocka_unit_test_setup(a_ring_that_rewinds_does_so_only_when_empty, reset),
        cmocka_unit_test_setup(names_last_until_released, reset),
        cmocka_unit_test_setup(several_writers_never_spoil_a_name, reset),
        cmocka_unit_test_setup(a_stalled_writer_spoils_no_later_name, reset),
        cmocka_unit_test(the_thread_table_agrees_with_a_list),
        cmocka_unit_test(truncation_keeps_both_ends_at_every_depth),
        cmocka_unit_test(a_sift_meets_every_entry_of_the_cache),
        cmocka_unit_test(a_guarded_read_survives_a_bad_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
