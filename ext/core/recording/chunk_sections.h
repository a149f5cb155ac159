/* What a chunk's writer has gathered for its next block, which the writers of rows add to.
 * Context: as in recording/chunk_writer.h. */
#ifndef INP_RECORDING_CHUNK_SECTIONS_H
#define INP_RECORDING_CHUNK_SECTIONS_H

#include "base/table.h"
#include "recording/chunk_writer.h"
#include "recording/pack.h"

enum { MODULES, FUNCTIONS, STACKS, TAGS, THREADS, SOURCES, TABLE_COUNT };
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

/* The packed items of one of the next block's arrays. */
typedef struct section {
    inp_buffer bytes;
    uint32_t items;
    int64_t last_time;
} section;

struct inp_chunk_writer {
    inp_buffer process;
    inp_process_types types;
    inp_table tables[TABLE_COUNT];
    section sections[SECTION_COUNT];
    inp_buffer counters;
    inp_buffer error;
    inp_buffer row;
    uint64_t earlier, count; /* as given to inp_chunk_count */
    size_t written;
    size_t discounted_bytes;
    size_t image_bytes; /* they do not fill a chunk, since the next would have to repeat them */
    int64_t clock_step;
    bool has_count;
    bool has_clock_step;
    bool is_touched;
    bool failed;
};

static inline msgpack_packer add_items(inp_chunk_writer *writer, int which, uint32_t count) {
    writer->sections[which].items += count;
    return inp_packer_for(&writer->sections[which].bytes);
}

#endif
