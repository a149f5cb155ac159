/* Recordings with known contents, for the tests of the read side. Context: a cmocka test. */
#ifndef TEST_SUPPORT_RECORDINGS_H
#define TEST_SUPPORT_RECORDINGS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "profile/model.h"
#include "recording/chunk_writer.h"

#define REC_START INT64_C(1700000000000000) /* microseconds: when every process began */

/* A test that runs in an empty directory of its own. */
#define rec_test(test)                                                                             \
    cmocka_unit_test_setup_teardown(test, rec_enter_directory, rec_leave_directory)
int rec_enter_directory(void **state);
int rec_leave_directory(void **state);

#define REC_BYTES(literal) ((inprof_text){literal, sizeof(literal) - 1})

#define assert_contains(text, part) rec_assert_contains(text, part, __FILE__, __LINE__)
void rec_assert_contains(const char *text, const char *part, const char *file, int line);

void rec_write_file(const char *path, inprof_text bytes);
/* Writes the buffer and frees it. */
void rec_move_to_file(const char *path, inp_buffer *bytes);
/* Followed by a NUL, and gunzipped if need be. */
inp_buffer rec_read_file(const char *path);

/* A process at 100 Hz, with the timer `perf` and the tag env=prod. */
inp_process_info rec_process(const char *id, int64_t pid);
inp_chunk_writer *rec_writer(inp_process_info process);

/* `names` is "root;...;leaf". Each function starts at app.py:10, and is at line 11. */
uint32_t rec_stack(inp_chunk_writer *writer, const char *names);
uint32_t rec_tag(inp_chunk_writer *writer, const char *key, const char *value);

/* Ends the last block, one second after the start, and frees the writer. */
void rec_finish(inp_chunk_writer *writer, inp_buffer *out);

/* Each appends to `out`. The first: `count` samples of 10 ms, 1 ms apart, all in `names`. */
void rec_plain(inp_process_info process, const char *names, int count, inp_buffer *out);
void rec_block(inprof_text body, inp_buffer *out);
/* One of everything: 5 samples, 2 lost, and 100 ms of CPU time. */
void rec_shop(inp_buffer *out);

void rec_write_plain(const char *path, const char *id, int count);
void rec_write_shop(const char *path);

/* Writes a live file that holds 9 lost samples, and continues that segment from byte `size`. */
void rec_write_live(const char *path, inp_process_info process, uint32_t segment, uint64_t size);

/* Where a block ends, and the totals up to there. */
typedef struct rec_mark {
    size_t end;
    bool opens_chunk;
    uint64_t samples, lost, cpu;
} rec_mark;

/* Appends one process's blocks, and a rec_mark for each. */
void rec_random(uint32_t seed, int blocks, inp_buffer *out, inp_buffer *marks);

inprof_profile *rec_load(const char *path);
size_t rec_warning_count(const inprof_profile *profile);

/* A line for each sample, or for each figure. The caller frees them. */
char *rec_describe_samples(const inprof_profile *profile);
char *rec_describe_stats(const inprof_profile *profile);

#endif
