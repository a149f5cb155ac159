/* Numbers the distinct addresses of code that stacks pass through, and tells what lies at each.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_LOCATIONS_H
#define INP_NATIVE_LOCATIONS_H

#include "native/jit_registry.h"
#include "native/perf_map.h"

/* These numbers of locations are reserved. */
enum {
    INP_NO_LOCATION,      /* No code is known at the address. */
    INP_LOCATION_UNKNOWN, /* This stands for frames that could not be unwound. */
    INP_LOCATION_JIT,     /* This stands for a JIT's code that has no name. */
    INP_FIRST_LOCATION    /* Ordinary locations are numbered from here. */
};

/* A location is an address in machine code. */
typedef struct inp_location {
    inp_module *module; /* This is NULL for a JIT's code that is in no object. */
    uintptr_t pc;
    inp_code code;           /* This is the function that contains `pc`. */
    uint32_t published_name; /* Without a module, this is its name's index in the perf map. */
    /* This is its unwind rule's index in `rules` plus one, or 0 until that is needed. */
    uint32_t rule;
} inp_location;

/* This is the table of locations. Set up `files`, and zero the rest. */
typedef struct inp_locations {
    inp_loaded_files files;
    inp_jit_registry jit;
    inp_perf_map perf_map;
    /* This has an inprof_range for each executable mapping that has no file. */
    inp_buffer anonymous_code;
    uint64_t next_mapping_scan; /* The mappings are not read again before this monotonic time. */
    bool has_updated_jit;       /* `jit` and `perf_map` have been updated in this pass. */

    inp_table keys;  /* A key is a module's pointer and an address. */
    inp_buffer list; /* This has an inp_location for each key. */
    inp_table rules; /* This interns unwind rules, in libunwind's own form. */
} inp_locations;

/* Returns the number of the location at `pc`, or INP_NO_LOCATION if no code is known to have been
 * there. `is_code` says that some must have been. */
uint32_t inp_location_for(inp_locations *locations, uintptr_t pc, inp_load_generation generation,
                          bool is_code);

/* Returns the location with that number, which is zeroed for a reserved number. The pointer is
 * valid until the next location is numbered. */
const inp_location *inp_location_at(const inp_locations *locations, uint32_t number);

/* Stores a location's unwind rule, and returns its new `rule`. */
uint32_t inp_location_keep_rule(inp_locations *locations, uint32_t number, inprof_text rule);

/* Forgets the numbers, and frees all that can be had again. */
void inp_locations_shrink(inp_locations *locations);

#endif
