/* What a chunk's writer has gathered for its next block, which the writers of rows add to.
 * Context: as in recording/chunk_writer.h. */
#ifndef INP_RECORDING_CHUNK_SECTIONS_H
#define INP_RECORDING_CHUNK_SECTIONS_H

#include "base/table.h"
#include "recording/msgpack/pack.h"
#include "recording/process_types.h"

/* These sections are tables, whose rows are numbered and are written once in a chunk. */
enum { MODULES, FUNCTIONS, STACKS, TAGS, THREADS, SOURCES, TABLE_COUNT };

/* These are the other sections. */
enum {
    SAMPLES = TABLE_COUNT,
    SPANS,
    ALLOCATIONS,
    AMOUNTS,
    WAITS,
    GAPS,
    SUMS,
    RENAMES,
    SECTION_COUNT
};

/* A section holds the packed items of one of the next block's arrays. */
typedef struct section {
    inp_buffer bytes;
    uint32_t items;
    int64_t last_time; /* The next row's time step counts from this time. */
} section;

/* This is the state of a writer. */
struct inp_chunk_writer {
    inp_buffer process; /* This is the packed `process` map. */
    inp_process_types types;
    inp_table tables[TABLE_COUNT];
    section sections[SECTION_COUNT];
    inp_buffer counters;     /* These are the next block's, packed. */
    inp_buffer error;        /* This is the next block's, packed. */
    inp_buffer row;          /* A table's row is packed here, to be looked up. */
    uint64_t earlier, count; /* inp_chunk_count has set these. */
    size_t written;          /* The chunk's blocks have this many bytes so far. */
    size_t discounted_bytes; /* inp_chunk_discount_tables has set this. */
    size_t image_bytes;      /* The images of modules do not count towards a full chunk. */
    int64_t clock_step;
    bool has_count;
    bool has_clock_step;
    bool is_touched;
    bool failed;
};

/* Counts more items in a section, and returns the packer with which the caller adds them. */
static inline msgpack_packer add_items(struct inp_chunk_writer *writer, int which, uint32_t count) {
    writer->sections[which].items += count;
    return inp_packer_for(&writer->sections[which].bytes);
}

#endif
