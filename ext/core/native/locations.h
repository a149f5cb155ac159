/* Numbers the distinct addresses of code that stacks pass through, and tells what lies at each.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_LOCATIONS_H
#define INP_NATIVE_LOCATIONS_H

#include "native/jit_registry.h"
#include "native/perf_map.h"

/* The first two stand for frames that could not be unwound, and for a JIT's that have no name. */
enum { INP_NO_LOCATION, INP_LOCATION_UNKNOWN, INP_LOCATION_JIT, INP_FIRST_LOCATION };

typedef struct inp_location {
    inp_module *module; /* NULL for a JIT's code that is in no object */
    uintptr_t pc;
    inp_code code;
    uint32_t published_name; /* in the perf map, for a place without a module */
    uint32_t rule; /* for finding its caller: in `rules`, plus one. 0 until it is needed */
} inp_location;

/* Set up `files`, and zero the rest. */
typedef struct inp_locations {
    inp_loaded_files files;
    inp_jit_registry jit;
    inp_perf_map perf_map;
    inp_buffer anonymous_code; /* inprof_range */
    uint64_t next_mapping_scan;
    bool has_updated_jit; /* in this pass */

    inp_table keys;
    inp_buffer list; /* inp_location, from INP_FIRST_LOCATION */
    inp_table rules; /* in libunwind's own form */
} inp_locations;

/* INP_NO_LOCATION if no code is known to have been there. `is_code` says that some must have been.
 */
uint32_t inp_location_for(inp_locations *locations, uintptr_t pc, inp_load_generation generation,
                          bool is_code);

/* Valid until the next place is numbered. A zeroed one for those below INP_FIRST_LOCATION. */
const inp_location *inp_location_at(const inp_locations *locations, uint32_t number);

/* Gives the place's new `rule`. */
uint32_t inp_location_keep_rule(inp_locations *locations, uint32_t number, inprof_text rule);

/* Forgets the numbers, and frees all that can be had again. */
void inp_locations_shrink(inp_locations *locations);

#endif
