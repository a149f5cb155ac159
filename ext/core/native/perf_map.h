/* The names that JITs publish in /tmp/perf-PID.map. Context: under the lock of native/unwinder.h.
 */
#ifndef INP_NATIVE_PERF_MAP_H
#define INP_NATIVE_PERF_MAP_H

#include "base/table.h"

/* A zeroed one is empty. */
typedef struct inp_perf_map {
    uint64_t read; /* bytes of the file */
    inp_table names;
    inp_buffer entries; /* in order of address */
} inp_perf_map;

/* Reads some of what has been added to the file. */
void inp_perf_map_update(inp_perf_map *map);

/* An index into `names`, or INP_NO_INDEX. */
uint32_t inp_perf_map_name_at(const inp_perf_map *map, uintptr_t address);

void inp_perf_map_free(inp_perf_map *map);

#endif
