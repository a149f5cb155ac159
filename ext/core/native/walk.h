/* Unwinds a copy of a stack, through libunwind's interface for other processes. Its local unwinder
 * would take the loader's lock and read live memory.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_WALK_H
#define INP_NATIVE_WALK_H

#include "capture/stack_copy.h"
#include "native/locations.h"

typedef struct inp_native_frame {
    uint32_t location;
    uintptr_t stack_end; /* its caller's stack pointer, or 0 if it has no known caller */
} inp_native_frame;

/* What a step needs to know, and gives. */
typedef struct inp_walk {
    inp_locations *locations;
    const inp_stack_copy *copy;
    inp_load_generation generation;
    uintptr_t registers[INP_REGISTER_COUNT];
    inp_location location; /* of the frame in hand */
    uint32_t location_number;
} inp_walk;

/* Loads libunwind, out of the host's sight. Gives an address within it, or 0. */
uintptr_t inp_walk_load(inprof_error *error);

/* Appends an inp_native_frame for each, leaf first. Returns whether it reached the first of all. */
bool inp_walk_stack(inp_walk *walk, inp_buffer *frames);

static inline bool inp_walk_read_stack(const inp_walk *walk, uintptr_t address, uintptr_t *word) {
    const inp_stack_copy *copy = walk->copy;
    if (copy->size < sizeof *word || address - copy->start > copy->size - sizeof *word)
        return false;
    __builtin_memcpy(word, inp_stack_copy_bytes(copy) + (address - copy->start), sizeof *word);
    return true;
}

/* guess.c: whether the instruction before an address is a call. */
bool inp_walk_follows_call(uintptr_t address);

/* guess.c: for a JIT's code without unwind tables. It turns the registers into the caller's. */
bool inp_walk_guess_caller(inp_walk *walk);

#endif
