/* The names that JITs publish in /tmp/perf-PID.map. Context: under the lock of native/unwinder.h.
 */
#ifndef INP_NATIVE_PERF_MAP_H
#define INP_NATIVE_PERF_MAP_H

#include "base/table.h"

/* This holds what has been read of the file. A zeroed map is empty. */
typedef struct inp_perf_map {
    uint64_t read; /* This many bytes of the file have been read. */
    inp_table names;
    inp_buffer entries; /* These are the named ranges, in order of address. */
} inp_perf_map;

/* Reads some of what has been added to the file. */
void inp_perf_map_update(inp_perf_map *map);

/* Returns the index in `names` of the code at that address, or INP_NO_INDEX. */
uint32_t inp_perf_map_name_at(const inp_perf_map *map, uintptr_t address);

/* Frees the map's memory, and leaves it empty. */
void inp_perf_map_free(inp_perf_map *map);

#endif
