/* Names a recording's native frames while it is read, from the files on this machine. What cannot
 * be named keeps its module and offset, and the profile gets a warning.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_SYMBOLS_SYMBOLS_H
#define INP_SYMBOLS_SYMBOLS_H

#include "profile/model.h"
#include "symbols/module_info.h"

struct inp_lookups;

/* Set `profile`, and zero the rest. Running out of memory sets the profile's `failed`. */
typedef struct inp_symbols {
    inprof_profile *profile;
    inp_table module_keys;
    inp_buffer modules; /* numbered as those */
    inp_table addresses;
    inp_buffer ends;             /* uint32_t: where the frames of each address end */
    inp_buffer frames;           /* inp_node */
    struct inp_lookups *lookups; /* NULL until an address is asked for */
    unsigned warnings;
} inp_symbols;

/* Gives a number from 1, for inp_native_function's `module`. */
uint32_t inp_symbols_add_module(inp_symbols *symbols, const inp_module_info *info);

/* The profile's own number for that module. */
uint32_t inp_symbols_module_in_profile(const inp_symbols *symbols, uint32_t number);

/* Where in `frames` they lie: the function, and then those inlined into it. Their `caller` is 0. A
 * stub that only jumps to another module has none. */
typedef struct inp_frame_span {
    uint32_t first, count;
} inp_frame_span;
inp_frame_span inp_symbols_resolve(inp_symbols *symbols, const inp_native_function *function);

void inp_symbols_free(inp_symbols *symbols);

#endif
