/* Files in other profilers' formats, for the tests of their readers. Context: a cmocka test. */
#ifndef TEST_SUPPORT_FOREIGN_H
#define TEST_SUPPORT_FOREIGN_H

#include "recordings.h"

/* Appends a protocol buffer. Fields are `1:-5` (a varint), `6'text'`, `2[1 2]` (packed varints) and
 * `4{...}` (a message). */
void foreign_message(const char *fields, inp_buffer *out);
void foreign_write_message(const char *path, const char *fields);

/* A pprof message that is nothing like ours: 6 samples and 60 ms of CPU time. */
extern const char foreign_pprof[];

/* Appends one gzip member. */
void foreign_gzip(inprof_text bytes, inp_buffer *out);

/* A line for each sample: "name@file:line;... VALUE... key=value...". Valid until the next call. */
const char *foreign_samples(const inprof_profile *profile);

/* Loads a path. `warning` is a part of the first warning, or NULL if there must be none. */
void foreign_assert_reads(const char *path, const char *samples, const char *warning);
void foreign_assert_refused(const char *path, const char *why);

#endif
