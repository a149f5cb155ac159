/* Unwinds a copy of a stack, through libunwind's interface for other processes. Its local unwinder
 * would take the loader's lock and read memory that is changing.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_WALK_H
#define INP_NATIVE_WALK_H

#include "capture/stack_copy.h"
#include "native/locations.h"

/* This is one frame of an unwound stack. */
typedef struct inp_native_frame {
    uint32_t location;
    uintptr_t stack_end; /* This is its caller's stack pointer, or 0 if no caller is known. */
} inp_native_frame;

/* This is the state of one walk. Set `locations`, `copy` and `generation`. */
typedef struct inp_walk {
    inp_locations *locations;
    const inp_stack_copy *copy;
    inp_load_generation generation;
    uintptr_t registers[INP_REGISTER_COUNT];
    inp_location location; /* The current frame is at this location. */
    uint32_t location_number;
} inp_walk;

/* Loads libunwind, without exposing its symbols to the host. Returns an address within it, or 0. */
uintptr_t inp_walk_load(inprof_error *error);

/* Appends an inp_native_frame for each frame, leaf first. Returns whether it reached the root. */
bool inp_walk_stack(inp_walk *walk, inp_buffer *frames);

/* Reads a word from the stack's copy. Returns false if the copy lacks that address. */
static inline bool inp_walk_read_stack(const inp_walk *walk, uintptr_t address, uintptr_t *word) {
    const inp_stack_copy *copy = walk->copy;
    if (copy->size < sizeof *word || address - copy->start > copy->size - sizeof *word)
        return false;
    __builtin_memcpy(word, inp_stack_copy_bytes(copy) + (address - copy->start), sizeof *word);
    return true;
}

/* Returns whether the instruction before an address is a call. It is in caller_guess.c. */
bool inp_walk_follows_call(uintptr_t address);

/* Turns the registers into the caller's, for a JIT's code without unwind tables. Returns false if
 * it finds no caller. It is in caller_guess.c. */
bool inp_walk_guess_caller(inp_walk *walk);

#endif
