/* Recordings of wall and alloc mode with known contents. Context: a cmocka test. */
#ifndef TEST_SUPPORT_MODE_RECORDINGS_H
#define TEST_SUPPORT_MODE_RECORDINGS_H

#include "recordings.h"

#define REC_MS INT64_C(1000000) /* in nanoseconds */

static inline int64_t rec_time(int64_t milliseconds) {
    return REC_START + milliseconds * 1000;
}

/* As rec_process, in wall mode or, with other columns, in alloc mode. */
inp_process_info rec_mode_process(inp_type_set types);

/* One second of two threads. Running 300 ms (250 ms of CPU), waiting 900 ms (100 ms of it lost),
 * lock 200 ms; and 800 ms of a task's await. The routes are /cart, /search and the task's /feed. */
void rec_write_wall(const char *path);

/* 1,110 objects and 3 MiB, of which 10 objects and 512 KiB are lost. */
void rec_write_alloc(const char *path, inp_type_set types);

/* Another process, in both modes, which has the samples of both recordings above. */
void rec_write_wall_and_alloc(const char *path);

#endif
