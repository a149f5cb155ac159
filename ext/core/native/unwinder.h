/* Turns the copies of stacks into native frames. What it knows of the process's code is shared by
 * all sessions, and handed on to forked children, under one lock.
 * Context: anywhere but a signal handler. */
#ifndef INP_NATIVE_UNWINDER_H
#define INP_NATIVE_UNWINDER_H

#include "capture/stack_copy.h"
#include "live/capture/ring.h"
#include "recording/chunk_writer.h"

/* Before a start, but not in a fork's hook. `interpreter` is an address in its code, or 0. */
bool inp_unwinder_prepare(uintptr_t interpreter, inprof_error *error);

/* Before each pass. Returns whether the places of earlier passes have lost their numbers. */
bool inp_unwinder_begin_pass(void);

/* The loader's count, as of the last look at its files. */
uint64_t inp_unwinder_loads(void);

/* Appends a sample's frames and its native ones, leaf first, and frees its copy. A function that is
 * no inp_name_ref is a place. `ring` is NULL if the sample has no copy. */
void inp_unwinder_merge(inp_copy_ring *ring, uint32_t position, const inp_frame *frames,
                        size_t count, inp_buffer *out);

/* Adds a place to the chunk, and gives its function. */
uint32_t inp_unwinder_write_place(uint32_t number, inp_chunk_writer *writer);

/* After the last pass. */
void inp_unwinder_shrink(void);

/* The wait of the first is bounded. If it runs out, the child has no native frames. */
void inp_unwinder_before_fork(void);
void inp_unwinder_after_fork(bool is_child);
bool inp_unwinder_is_torn(void);

#endif
