/* Wall mode: the drain thread looks at every thread, `rate` times a second. Time on the CPU is the
 * timers' business, and this accounts for the rest. Context: the drain thread. */
#ifndef INP_COLLECTORS_WALL_SAMPLER_H
#define INP_COLLECTORS_WALL_SAMPLER_H

#include "collectors/stop_detector.h"
#include "threads/slots.h"

typedef struct inp_wall_sampler {
    inp_slots *slots; /* NULL outside wall mode */
    inp_encoder *encoder;
    char *room;
    inp_stop_detector stop_detector;
    uint64_t random;
    uint64_t stride;   /* a thread that has long been idle is looked at once in so many rounds */
    uint64_t restarts; /* of the chunk, as of the last round */
    bool is_late;      /* the round in hand is */
    bool knows_chunk;  /* a whole round has gone into it */

    /* The last round, and the next, on the monotonic clock. */
    uint64_t last, next;
    uint64_t step; /* between the last two */
    int64_t time;  /* of the last, in microseconds since the Unix epoch */
} inp_wall_sampler;

/* False if memory ran out. */
bool inp_wall_sampler_open(inp_wall_sampler *watch, inp_slots *slots, inp_encoder *encoder);
void inp_wall_sampler_close(inp_wall_sampler *watch);

/* Call on each new drain thread. */
void inp_wall_sampler_settle_thread(void);

/* Does a round if one is due, and returns when the next is. */
uint64_t inp_wall_sampler_poll(inp_wall_sampler *watch);

/* Before a commit: has the block cover the waits that go on. Returns whether any is new. */
bool inp_wall_sampler_announce(inp_wall_sampler *watch, bool is_last);

#endif
