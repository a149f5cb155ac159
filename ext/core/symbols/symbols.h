/* Names a recording's native frames while it is read, from the files on this machine. A frame that
 * cannot be named keeps its module and address, and the profile gets a warning.
 * Context: anywhere but a signal handler; one thread at a time for each inp_symbols. */
#ifndef INP_SYMBOLS_SYMBOLS_H
#define INP_SYMBOLS_SYMBOLS_H

#include "profile/model.h"
#include "symbols/resolver.h"

/* This remembers the frames of each address that has been named. Set `profile`, and zero the rest.
 * Running out of memory sets the profile's `failed`. */
typedef struct inp_symbols {
    inprof_profile *profile;
    inp_table module_keys;  /* This numbers the distinct modules. */
    inp_buffer modules;     /* This holds what is known of each module. */
    inp_table addresses;    /* This numbers the distinct pairs of module and address. */
    inp_buffer ends;        /* This holds a uint32_t for each address: where its frames end. */
    inp_buffer frames;      /* This holds an inp_node for each frame. */
    inp_resolver *resolver; /* It is NULL until an address is looked up. */
    unsigned warnings;      /* This counts the modules that had a problem. */
} inp_symbols;

/* Adds a module, and returns its number for inp_native_function's `module`. */
uint32_t inp_symbols_add_module(inp_symbols *symbols, const inp_module_info *info);

/* Returns the profile's own number for that module, or 0 for a JIT's object. */
uint32_t inp_symbols_module_in_profile(const inp_symbols *symbols, uint32_t number);

/* This is a run of nodes in `frames`, none of which has a caller. */
typedef struct inp_frame_span {
    uint32_t first, count;
} inp_frame_span;

/* Returns the frames at an address: the function, and then those inlined into it. A stub that only
 * jumps to another module has none. */
inp_frame_span inp_symbols_resolve(inp_symbols *symbols, const inp_native_function *function);

/* Frees the tables and closes the modules, but leaves the profile. */
void inp_symbols_free(inp_symbols *symbols);

#endif
