/* The files of one process's recording, kept within `max_size`.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_SAMPLER_SEGMENTS_H
#define INP_SAMPLER_SEGMENTS_H

#include <limits.h>

#include "inprof/common.h"

#define INP_MOST_SEGMENTS 16

typedef struct inp_segment {
    uint64_t size;
    uint64_t samples;
} inp_segment;

typedef struct inp_segments {
    char stem[PATH_MAX];
    uint64_t max_size;
    uint32_t oldest;
    uint32_t newest;
    inp_segment kept[INP_MOST_SEGMENTS]; /* by number, modulo the length */
    uint64_t expired;                    /* samples in those that were removed */

    /* The host may close any descriptor that it can see, and open a file of its own under that
     * number. So one is held only by a thread with a table of its own. */
    bool may_hold;
    int held;
} inp_segments;

/* Creates the first, empty. These functions set errno when they fail. */
bool inp_segments_create(inp_segments *segments, const char *stem, uint64_t max_size);

/* Leaves nothing of `blocks` behind if it fails. */
bool inp_segments_append(inp_segments *segments, inprof_text blocks, uint64_t samples);

/* Begins the next segment if the newest has its share of `max_size`, or twice that if
 * `is_reluctant`, and then returns true. */
bool inp_segments_rotate(inp_segments *segments, bool is_reluctant);

void inp_segments_hold(inp_segments *segments, bool hold);
void inp_segments_remove_all(inp_segments *segments);

static inline inp_segment *inp_segments_newest(inp_segments *segments) {
    return &segments->kept[segments->newest % INP_MOST_SEGMENTS];
}

#endif
