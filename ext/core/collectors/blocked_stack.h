/* Takes a sample of a blocked thread without waking it. The thread's CPU clock is the proof: if it
 * stood still from before the first read until after the last, the stack and the tags are those of
 * one instant. Context: the drain thread, while it has the sampler on loan. */
#ifndef INP_COLLECTORS_BLOCKED_STACK_H
#define INP_COLLECTORS_BLOCKED_STACK_H

#include "capture/handler.h"
#include "live/encoder.h"

typedef enum inp_sight {
    INP_SEEN_RUNNING,
    INP_SEEN_BLOCKED,
    INP_SEEN_UNREADABLE, /* blocked, but its stack cannot be had just now */
    INP_SEEN_DISMISSED
} inp_sight;

/* The size of the memory that the next function works in. */
size_t inp_blocked_stack_room(const inp_sampler *sampler);

/* `*clock` is the thread's as it was just read, and becomes that at which it was seen blocked. */
inp_sight inp_blocked_stack_read(inp_sampler *sampler, inp_thread *thread, pid_t id, char *room,
                                 inp_encoder *encoder, uint64_t *clock, inp_chunk_site *site);

/* Fails where a thread can run without moving its clock. Any thread may call this. */
bool inp_blocked_stack_check_clock(inprof_error *error);

#endif
