/* Adds up samples, some of whose types may be snapshots.
 *
 * A snapshot type is a level, such as the memory in use, so it does not add up over time. A
 * process's snapshot is all its samples of such types that have one time. A sample with no amount
 * of any type is a snapshot that holds nothing. A total is the latest snapshot of each process,
 * summed over the processes, in whatever order the samples come.
 *
 * Context: anywhere but a signal handler; one thread at a time for each inp_snapshots. */
#ifndef INP_PROFILE_SNAPSHOTS_H
#define INP_PROFILE_SNAPSHOTS_H

#include "base/buffer.h"
#include "schema/sample_types.h"

/* This knows which totals hold each process's latest snapshot. Set `types`, and zero the rest. */
typedef struct inp_snapshots {
    inp_type_set types; /* These are the snapshot types that the samples may have. */
    inp_buffer latest;  /* It has an entry for each process. */
} inp_snapshots;

/* This is a sample, and the total that it is to be added to. */
typedef struct inp_addend {
    uint32_t process;
    uint32_t index; /* The sample goes to the total of this index. */
    int64_t time;
    const inp_values *values;
    bool is_gap;
} inp_addend;

/* Returns whether a sample with these amounts is part of a snapshot. */
static inline bool inp_snapshots_include(const inp_snapshots *snapshots, const inp_values *values,
                                         bool is_gap) {
    if (!snapshots->types) return false;
    inp_type_set types = inp_values_types(values);
    return types ? (types & snapshots->types) != 0 : !is_gap;
}

/* Adds a sample to one of `totals`, and to `sum` unless that is NULL. A later snapshot takes the
 * place of its process's earlier one in both. Returns false if memory ran out. */
bool inp_snapshots_add(inp_snapshots *snapshots, inp_addend addend, inp_values *totals,
                       inp_values *sum);

/* Returns the time of a process's latest snapshot, or 0. */
int64_t inp_snapshots_time(const inp_snapshots *snapshots, uint32_t process);

/* Forgets every snapshot, and frees the memory. It may be used again, for new totals. */
void inp_snapshots_free(inp_snapshots *snapshots);

#endif
