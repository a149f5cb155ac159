/* The rows that a chunk's reader holds until the chunk ends.
 * Rows refer to each other by the chunk's own numbers. A row's `index` is the profile's number for
 * it, which is found when the chunk ends.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_FORMATS_CHUNK_ROWS_H
#define INP_FORMATS_CHUNK_ROWS_H

#include "formats/chunk_state.h"
#include "source/revision.h"

/* No time in a row is larger, so that each can be turned into nanoseconds. */
#define MOST_MICROSECONDS (INT64_MAX / 1000)

/* This is a row of `functions` or of `renames`. */
typedef struct function_row {
    inp_function function;
    uint32_t index;
    uint32_t module; /* It is the symbols' number, if the row has an address to look up. */
    int64_t start, address;
    inp_frame_span frames;
} function_row;

/* This is a row of `sources`. */
typedef struct source_row {
    uint32_t file, path;
    inp_revision revision;
} source_row;

/* This is a row of `stacks`. */
typedef struct stack_row {
    inp_node node;
    uint32_t depth;
    uint32_t index;
} stack_row;

/* This is a row of `threads`. */
typedef struct thread_row {
    inp_profile_thread thread;
    uint32_t index;
    int64_t advance; /* This many nanoseconds of its wait were added before the wait had ended. */
} thread_row;

/* This is a row of any section that holds samples or gaps. */
typedef struct event_row {
    int64_t time;
    inp_site site;
    inp_weight weight;
} event_row;

/* This gives the rows of a section. */
#define ROWS(chunk, section, type) INP_ITEMS((chunk)->rows[INP_READ_##section], type)

/* This gives the number of rows in a section. */
#define ROW_COUNT(chunk, section, type) INP_COUNT((chunk)->rows[INP_READ_##section], type)

/* Appends a row to a section. Returns false if memory ran out. */
static inline bool add_row(inp_chunk_reader *chunk, int section, const void *row, size_t size) {
    if (!inp_buffer_append(&chunk->rows[section], row, size)) chunk->profile->failed = true;
    return !chunk->profile->failed;
}

/* Reads a number from 0 to `most`. Returns false for anything else. */
static inline bool get_number(const msgpack_object *value, size_t most, uint32_t *out) {
    int64_t number;
    if (!inp_unpack_integer(value, 0, most < UINT32_MAX ? (int64_t)most : UINT32_MAX, &number))
        return false;
    *out = (uint32_t)number;
    return true;
}

/* Reads microseconds as nanoseconds. Returns false if they are out of range. */
static inline bool get_nanoseconds(const msgpack_object *microseconds, int64_t *out) {
    if (!inp_unpack_integer(microseconds, 0, MOST_MICROSECONDS, out)) return false;
    *out *= 1000;
    return true;
}

/* A function of this type takes one row of a section, and returns false if that is malformed. */
typedef bool inp_row_reader(inp_chunk_reader *chunk, const msgpack_object *items);

/* Reads a row of `samples`. */
inp_row_reader inp_read_sample;

/* Reads a row of `spans`. */
inp_row_reader inp_read_span;

/* Reads a row of `allocations`. */
inp_row_reader inp_read_allocation;

/* Reads a row of `amounts`. */
inp_row_reader inp_read_amounts;

/* Reads a row of `waits`. */
inp_row_reader inp_read_wait;

/* Reads a row of `gaps`. */
inp_row_reader inp_read_gap;

/* Reads a row of `sums`. */
inp_row_reader inp_read_sum;

/* Ends the waits that still hold with the chunk. The others are left without a state. */
void inp_read_end_waits(inp_chunk_reader *chunk);

#endif
