/* A blocked thread's wait, from the first look that finds it to the first that does not. It reaches
 * the recording once as it begins, if it lasts, and once as it ends. Context: the drain thread. */
#ifndef INP_COLLECTORS_WAITS_H
#define INP_COLLECTORS_WAITS_H

#include "capture/handler.h"
#include "live/encoder.h"

/* Zeroed, there is none. */
typedef struct inp_wait {
    inp_chunk_site site; /* good in the present chunk alone */
    int64_t end;         /* so far; microseconds since the Unix epoch */
    uint64_t length;     /* nanoseconds */
    uint64_t looks;
    uint64_t unwritten;       /* the part of `length` that the recording does not cover yet */
    uint64_t unwritten_looks; /* the same of `looks` */
    bool is_announced;
} inp_wait;

static inline bool inp_wait_is_open(const inp_wait *wait) {
    return wait->site.state != INP_STATE_NONE;
}

/* Adds `more` to the wait, after ending it if it is at another site. */
void inp_wait_extend(inp_wait *wait, const inp_wait *more, inp_encoder *encoder);
void inp_wait_end(inp_wait *wait, inp_encoder *encoder);

/* Has the next block cover it. Returns whether that is news. */
bool inp_wait_announce(inp_wait *wait, inp_encoder *encoder);

#endif
