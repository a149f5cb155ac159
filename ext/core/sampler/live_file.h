/* Making the memory that holds the rings and the name log, and clearing up after killed processes.
 * Context: anywhere but a signal handler. */
#ifndef INP_SAMPLER_LIVE_FILE_H
#define INP_SAMPLER_LIVE_FILE_H

#include "format/live.h"

typedef struct inp_live_plan {
    const char *path;
    uint64_t family;
    pid_t pid;
    inprof_text packed_process;
    size_t ring_capacity;
} inp_live_plan;

/* Where a file cannot be mapped safely, this gives ordinary memory and clears `*is_on_disk`. */
inp_live_header *inp_live_create(const inp_live_plan *plan, bool *is_on_disk);
void inp_live_unmap(inp_live_header *live);

/* Moves the last samples of the family's dead processes into their recordings, and removes their
 * live files, which take megabytes each. The process `replaced`, unless 0, is dead by exec. Returns
 * whether any of the family are alive. */
bool inp_live_salvage(const char *directory, uint64_t family, pid_t replaced);

#endif
