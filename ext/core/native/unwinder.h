/* Turns the copies of stacks into native frames. What it knows of the process's code is shared by
 * all sessions, and handed on to forked children, under one lock.
 * Context: anywhere but a signal handler. */
#ifndef INP_NATIVE_UNWINDER_H
#define INP_NATIVE_UNWINDER_H

#include "capture/stack_copy.h"
#include "live/capture/ring.h"
#include "recording/chunk_writer.h"

/* Loads libunwind and lists the loaded files. Call it before a start, but not in a fork hook.
 * `interpreter` is an address in the interpreter's code, or 0. */
bool inp_unwinder_prepare(uintptr_t interpreter, inprof_error *error);

/* Begins a pass over the samples. Returns whether the locations of earlier passes have lost their
 * numbers. */
bool inp_unwinder_begin_pass(void);

/* Returns the loader's count of loads when its files were last listed. */
uint64_t inp_unwinder_loads(void);

/* Appends a sample's interpreted and native frames, leaf first, and frees its stack copy. A
 * `function` that is no inp_name_ref is a location's number. `ring` is NULL if the sample has no
 * copy. */
void inp_unwinder_merge(inp_copy_ring *ring, uint32_t position, const inp_frame *frames,
                        size_t count, inp_buffer *out);

/* Adds a location to the chunk, and returns its function there. */
uint32_t inp_unwinder_write_location(uint32_t number, inp_chunk_writer *writer);

/* Frees whatever can be worked out again. Call it after the last pass. */
void inp_unwinder_shrink(void);

/* Takes the lock for a fork. Its wait is bounded, and if that runs out, the child has no native
 * frames. */
void inp_unwinder_before_fork(void);

/* Releases the lock after a fork, in the parent and in the child. */
void inp_unwinder_after_fork(bool is_child);

/* Returns whether this process was forked without the lock, and so can have no native frames. */
bool inp_unwinder_is_torn(void);

#endif
