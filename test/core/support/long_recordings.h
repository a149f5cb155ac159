/* Recordings of many chunks, and what it costs to read them. Context: a cmocka test. */
#ifndef TEST_SUPPORT_LONG_RECORDINGS_H
#define TEST_SUPPORT_LONG_RECORDINGS_H

#include "recordings.h"

/* This is a second, in microseconds. */
#define LONG_SECOND INT64_C(1000000)

/* Each second has one block of so many samples, and each chunk so many seconds. */
enum { LONG_RATE = 100, LONG_CHUNK_SECONDS = 20 };

/* This describes a process that samples from REC_START on, by its own steady clock. */
typedef struct long_process {
    uint64_t id, parent, tree; /* A tree of 0 stands for a writer that tells no boot time. */
    int from, to;              /* These are the seconds in which it samples. */
    int step_at;               /* Unless it is 0, the system's clock is set in this second. */
    int64_t step;              /* The clock is set by so many microseconds. */
    int pid;                   /* Unless it is 0, this process of the test's pid space writes. */
} long_process;

/* Appends the process's blocks. */
void long_pack(long_process process, inp_buffer *out);

/* Writes them as a segment of that number in `directory`, and returns its size. */
uint64_t long_write(const char *directory, long_process process, uint32_t number);

/* Returns how many bytes the test's process has read so far. */
uint64_t long_bytes_read(void);

/* Returns how many bytes the test's process has written so far. */
uint64_t long_bytes_written(void);

#endif
