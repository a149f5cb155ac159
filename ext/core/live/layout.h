/* The layout of a live file: a copy of the sampler's rings and name log, in which they
 * outlive the process. It is part of the format, and little-endian. Context: any.
 *
 * In order: the header; the packed `process` map; then, from the offsets that the header gives, the
 * name log (live/capture/name_log.h) and the rings (live/capture/ring.h). */
#ifndef INP_LIVE_LAYOUT_H
#define INP_LIVE_LAYOUT_H

#include "live/capture/totals.h"
#include "schema/causes.h"

/* A live file begins with these bytes. */
#define INP_LIVE_MAGIC "inprof live\n"

/* This release writes this version. */
#define INP_LIVE_VERSION 2

/* This release reads this version too, whose records of allocations name no types. */
#define INP_LIVE_OLDEST_VERSION 1

/* The layout has room for this many causes of loss. */
#define INP_LIVE_CAUSES 16

/* This is a number of samples and their CPU time. */
typedef struct inp_amount {
    uint64_t count;
    uint64_t cpu; /* It is in microseconds. */
} inp_amount;

/* This is how far the recording has got. All that it does not cover is still in the live file. */
typedef struct inp_checkpoint {
    uint64_t segment;
    uint64_t size;                    /* That segment has this many bytes. */
    int64_t time;                     /* It is in microseconds since the Unix epoch. */
    uint64_t tails[INP_SHARED_RINGS]; /* The recording has the records before these positions. */
    inp_amount loose_gaps[INP_LIVE_CAUSES];
} inp_checkpoint;

/* This is the start of a live file. */
typedef struct inp_live_header {
    char magic[12];
    uint32_t version;
    uint64_t tree; /* It is the id of the root process. */
    int32_t pid;   /* It is 0 if the root process knows this one by another pid. */
    uint32_t process_size;
    uint64_t names_offset;
    uint64_t names_capacity;
    uint64_t rings_offset;
    uint64_t ring_capacity;

    /* After each write to the recording, the drain thread fills the checkpoint that is not in use
     * and counts a commit. Only then does it free the space. So whenever the process dies, or is
     * read between two looks at an unchanged count, each sample is found exactly once. */
    _Atomic uint64_t commits;
    inp_checkpoint checkpoints[2];

    inp_sample_totals
        loose_gaps[INP_LIVE_CAUSES]; /* These are the gaps that no ring holds, by cause. */
    /* The process went on without this file, and has recorded its samples elsewhere. */
    uint64_t is_retired;
    inp_name_log_state names;
    inp_ring_state rings[INP_SHARED_RINGS];
} inp_live_header;

_Static_assert(sizeof(inp_live_header) == 2112 && sizeof(inp_record) == 32 &&
                   sizeof(inp_name_entry) == 16 && INP_CAUSE_COUNT <= INP_LIVE_CAUSES,
               "a change of layout needs a new version, and a reader for the old");

/* Returns the name log that follows the header. */
static inline inp_name_log inp_live_names(inp_live_header *live) {
    return (inp_name_log){.state = &live->names,
                          .buffer = {(char *)live + live->names_offset, live->names_capacity}};
}

/* Returns one of the rings that follow the header. */
static inline inp_ring inp_live_ring(inp_live_header *live, size_t index) {
    char *bytes = (char *)live + live->rings_offset + index * live->ring_capacity;
    return (inp_ring){.state = &live->rings[index], .buffer = {bytes, live->ring_capacity}};
}

/* Returns the packed `process` map that follows the header. */
static inline inprof_text inp_live_process(const inp_live_header *live) {
    return (inprof_text){(const char *)(live + 1), live->process_size};
}

/* Returns the size of the whole file. */
static inline size_t inp_live_size(const inp_live_header *live) {
    return live->rings_offset + INP_SHARED_RINGS * live->ring_capacity;
}

#endif
