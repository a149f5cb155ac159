/* Numbers the distinct addresses of code that stacks pass through, and tells what lies at each.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_LOCATIONS_H
#define INP_NATIVE_LOCATIONS_H

#include "native/jit_registry.h"
#include "native/perf_map.h"

/* The first two stand for frames that could not be unwound, and for a JIT's that have no name. */
enum { INP_NOWHERE, INP_PLACE_UNKNOWN, INP_PLACE_JIT, INP_FIRST_PLACE };

typedef struct inp_place {
    inp_module *module; /* NULL for a JIT's code that is in no object */
    uintptr_t pc;
    inp_code code;
    uint32_t published_name; /* in the perf map, for a place without a module */
    uint32_t rule; /* for finding its caller: in `rules`, plus one. 0 until it is needed */
} inp_place;

/* Set up `files`, and zero the rest. */
typedef struct inp_places {
    inp_loaded_files files;
    inp_jit_registry jit;
    inp_perf_map perf_map;
    inp_buffer anonymous_code; /* inprof_range */
    uint64_t next_look_at_mappings;
    bool has_looked_for_jit; /* in this pass */

    inp_table keys;
    inp_buffer list; /* inp_place, from INP_FIRST_PLACE */
    inp_table rules; /* in libunwind's own form */
} inp_places;

/* INP_NOWHERE if no code is known to have been there. `is_code` says that some must have been. */
uint32_t inp_place_for(inp_places *places, uintptr_t pc, inp_load_generation era, bool is_code);

/* Valid until the next place is numbered. A zeroed one for those below INP_FIRST_PLACE. */
const inp_place *inp_place_at(const inp_places *places, uint32_t number);

/* Gives the place's new `rule`. */
uint32_t inp_place_keep_rule(inp_places *places, uint32_t number, inprof_text rule);

/* Forgets the numbers, and frees all that can be had again. */
void inp_places_shrink(inp_places *places);

#endif
