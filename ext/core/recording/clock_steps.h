/* Keeps a tree's processes on one timeline although the system's clock was set while they ran.
 *
 * Each process stamps its samples by a steady clock of its own. A first reading notes each boot
 * time that a tree has seen. If they differ, the files are read again, and every process of that
 * tree is dated by the latest. So other profiles pay nothing. Context: anywhere but a signal
 * handler; one thread at a time. */
#ifndef INP_RECORDING_CLOCK_STEPS_H
#define INP_RECORDING_CLOCK_STEPS_H

#include "base/table.h"
#include "recording/provenance.h"

/* This is what the readings know of the clocks. A zeroed one is ready for the first reading. */
typedef struct inp_clock_steps {
    inp_table trees;   /* The key is a tree and a pid space, which share a monotonic clock. */
    inp_buffer clocks; /* This has the boot time that each tree has seen last. */
    bool has_any;      /* Some tree has seen two boot times. */
    bool is_second_reading;
} inp_clock_steps;

/* Reads a block's `clock_step`. Returns false if it has none, or a malformed one. */
bool inp_clock_step_in(const msgpack_object *body, int64_t *step);

/* Notes that at a steady time of the process, the time of day was `step` later. `steps` may be
 * NULL. */
void inp_clock_steps_note(inp_clock_steps *steps, const inp_provenance *process, int64_t time,
                          int64_t step);

/* Returns what turns the process's steady times into times of day. `own` is its latest step. */
int64_t inp_clock_steps_shift(const inp_clock_steps *steps, const inp_provenance *process,
                              int64_t own);

/* Frees what it holds. */
void inp_clock_steps_free(inp_clock_steps *steps);

#endif
