/* What the reader of a chunk holds. formats/chunk_reader.h has its functions.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_FORMATS_CHUNK_STATE_H
#define INP_FORMATS_CHUNK_STATE_H

#include "formats/duplicates.h"
#include "recording/clock_steps.h"
#include "recording/msgpack/unpack.h"
#include "recording/process_types.h"
#include "symbols/symbols.h"

/* These are the sections of a block, in the order in which their rows may refer to each other. */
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

/* This holds a chunk while it is read. Set `profile` and `symbols`, and zero the rest. */
typedef struct inp_chunk_reader {
    inprof_profile *profile;
    inp_symbols *symbols;
    inp_duplicates *copies;       /* It may be NULL. */
    inp_clock_steps *clock_steps; /* It may be NULL. */
    inp_process process;
    inp_provenance provenance;
    inp_buffer rows[INP_READ_SECTIONS];
    inp_process_types types;
    int64_t last_times[INP_READ_SECTIONS]; /* These are the times of each section's last row. */
    int64_t block_time; /* It is by the process's steady clock, as the rows' times are. */
    int64_t clock_step; /* This is the latest step that a block of this process has told. */
    size_t functions_resolved, stacks_resolved; /* This many rows have an index in the profile. */
    bool has_blocks;
    bool met_unknown_cause;
} inp_chunk_reader;

#endif
