/* The wall sampler. In wall mode the drain thread polls every thread, `rate` times a second. The
 * timers sample time on the CPU, and this accounts for the rest.
 * Context: the drain thread, or whichever thread opens and closes the session. */
#ifndef INP_COLLECTORS_WALL_SAMPLER_H
#define INP_COLLECTORS_WALL_SAMPLER_H

#include "collectors/wall_poll.h"

/* Sets the wall sampler up, and returns false if memory ran out. */
bool inp_wall_sampler_open(inp_wall_sampler *wall, inp_slots *slots, inp_encoder *encoder);

/* Frees the wall sampler, which may also be zeroed or closed already. */
void inp_wall_sampler_close(inp_wall_sampler *wall);

/* Prepares the calling thread for polling. Each new drain thread must call it. */
void inp_wall_sampler_settle_thread(void);

/* Polls every thread if that is due, and returns the monotonic time of the next poll. */
uint64_t inp_wall_sampler_poll(inp_wall_sampler *wall);

/* Makes the next block cover the waits that go on, and returns whether any of them is new. Call it
 * before each commit, with `is_last` before the last. */
bool inp_wall_sampler_announce(inp_wall_sampler *wall, bool is_last);

#endif
