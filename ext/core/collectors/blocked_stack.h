/* Takes a sample of a blocked thread without waking it. The thread's CPU clock is the proof: if it
 * stood still from before the first read until after the last, the stack and the tags are those of
 * one instant.
 * Context: the drain thread, while it has borrowed the sampler. */
#ifndef INP_COLLECTORS_BLOCKED_STACK_H
#define INP_COLLECTORS_BLOCKED_STACK_H

#include "capture/handler.h"
#include "live/encoder.h"

/* This is what a poll found a thread doing. */
typedef enum inp_poll_result {
    INP_FOUND_RUNNING,    /* The thread is on a core or in the queue for one. */
    INP_FOUND_BLOCKED,    /* The thread is blocked, and its stack has been read. */
    INP_FOUND_UNREADABLE, /* The thread is blocked, but its stack cannot be had just now. */
    INP_FOUND_DISMISSED   /* The runtime has said that the thread is to have no sample. */
} inp_poll_result;

/* Returns the size of the workspace that inp_blocked_stack_read needs. */
size_t inp_blocked_stack_workspace_size(const inp_sampler *sampler);

/* Finds out whether the thread is blocked, and if so fills in the state, stack and tags of `site`.
 * `*clock` is the thread's CPU clock as it was just read, and becomes that at which it was
 * blocked. */
inp_poll_result inp_blocked_stack_read(inp_sampler *sampler, inp_thread *thread, pid_t id,
                                       char *workspace, inp_encoder *encoder, uint64_t *clock,
                                       inp_chunk_site *site);

/* Returns false and says why on a system where a thread can run without moving its clock. Any
 * thread may call it. */
bool inp_blocked_stack_check_clock(inprof_error *error);

#endif
