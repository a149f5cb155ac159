/* Gathers the blocks of one chunk, and adds them to a profile when the chunk ends.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_FORMATS_CHUNK_READER_H
#define INP_FORMATS_CHUNK_READER_H

#include "formats/duplicates.h"
#include "recording/clock_steps.h"
#include "recording/process_types.h"
#include "recording/unpack.h"
#include "symbols/symbols.h"

enum {
    INP_READ_MODULES,
    INP_READ_FUNCTIONS,
    INP_READ_STACKS,
    INP_READ_TAGS,
    INP_READ_THREADS,
    INP_READ_SAMPLES,
    INP_READ_SPANS,
    INP_READ_ALLOCATIONS,
    INP_READ_AMOUNTS,
    INP_READ_WAITS,
    INP_READ_GAPS,
    INP_READ_SUMS,
    INP_READ_RENAMES,
    INP_READ_SOURCES,
    INP_READ_SECTIONS
};

/* Set `profile` and `symbols`, and zero the rest. */
typedef struct inp_chunk_reader {
    inprof_profile *profile;
    inp_symbols *symbols;
    inp_duplicates *copies;       /* or NULL */
    inp_clock_steps *clock_steps; /* or NULL */
    inp_process process;
    inp_provenance provenance;
    inp_buffer rows[INP_READ_SECTIONS];
    inp_process_types types;
    int64_t last_times[INP_READ_SECTIONS];
    int64_t block_time; /* by the process's steady clock, as the rows' times are */
    int64_t clock_step; /* the latest that a block of this process has told */
    size_t functions_resolved, stacks_resolved;
    bool has_blocks;
    bool met_unknown_cause;
} inp_chunk_reader;

/* Begins a chunk with a block's `process`. False if that is malformed. */
bool inp_chunk_read_process(inp_chunk_reader *chunk, const msgpack_object *map);

/* Takes all of a block's body, which is a map, and returns NULL. Or takes none of it, and returns
 * the key whose value is malformed; the chunk must end then. */
const char *inp_chunk_read_block(inp_chunk_reader *chunk, const msgpack_object *body);

/* Adds the process, and the samples and gaps from `since` to `until`. */
void inp_chunk_read_end(inp_chunk_reader *chunk, int64_t since, int64_t until);

/* For a chunk that still grows. Adds what has come since the last such call, and keeps the tables.
 * A wait that goes on is added piece by piece. The second call ends such a chunk. */
void inp_chunk_read_so_far(inp_chunk_reader *chunk, int64_t since);
void inp_chunk_read_drop(inp_chunk_reader *chunk);

void inp_chunk_reader_free(inp_chunk_reader *chunk);

#endif
