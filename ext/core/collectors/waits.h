/* A blocked thread's wait, from the first poll that finds it to the first that does not. It reaches
 * the recording once as it begins, if it lasts, and once as it ends. Context: the drain thread. */
#ifndef INP_COLLECTORS_WAITS_H
#define INP_COLLECTORS_WAITS_H

#include "capture/handler.h"
#include "live/encoder.h"

/* This is one wait. If it is zeroed, there is none. */
typedef struct inp_wait {
    inp_chunk_site site;      /* Its numbers are good in the present chunk alone. */
    int64_t end;              /* It has lasted until then, in microseconds since the Unix epoch. */
    uint64_t length;          /* It has lasted this many nanoseconds. */
    uint64_t polls;           /* This counts the polls that found it. Each is a sample. */
    uint64_t unwritten;       /* The recording does not cover this part of `length` yet. */
    uint64_t unwritten_polls; /* The recording does not cover this part of `polls` yet. */
    bool is_announced;        /* The chunk tells that it has begun. */
} inp_wait;

/* Tells whether there is a wait. */
static inline bool inp_wait_is_open(const inp_wait *wait) {
    return wait->site.state != INP_STATE_NONE;
}

/* Adds `more` to the wait, after ending it if it is at another site. */
void inp_wait_extend(inp_wait *wait, const inp_wait *more, inp_encoder *encoder);

/* Records the wait, if there is one, and zeroes it. */
void inp_wait_end(inp_wait *wait, inp_encoder *encoder);

/* Makes the next block cover the wait, and returns true if no earlier block has told of it. */
bool inp_wait_announce(inp_wait *wait, inp_encoder *encoder);

#endif
