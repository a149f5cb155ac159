/* Compares each thread's CPU clock with the weight of its samples, to find the time for which no
 * sample stands. The caller counts that as a gap. Times are nanoseconds.
 * Context: anywhere but a signal handler, under the registry's lock. */
#ifndef INP_THREADS_CPU_ACCOUNTING_H
#define INP_THREADS_CPU_ACCOUNTING_H

#include "threads/slots.h"

/* Brings the slot's accounting up to its thread's clock. It returns false if the thread is dead. */
bool inp_slot_read_clock(inp_slots *slots, inp_slot *slot);

/* Returns the thread's CPU time for which no signal will come, and takes it out of the accounting.
 * With `is_last`, the clock will not be read again. */
uint64_t inp_slot_take_unsampled(inp_slots *slots, inp_slot *slot, bool is_last);

/* Returns the unsampled CPU time of a native thread that blocks the signal, without waiting for a
 * long silence, and takes it out of the accounting. */
uint64_t inp_slot_take_masked(const inp_slots *slots, inp_slot *slot);

/* Returns the CPU time that an exiting thread and those before it spent between ticks, if that is
 * more than chance explains, and takes it out of the accounting. */
uint64_t inp_slot_take_deficit(inp_slots *slots, const inp_slot *slot);

/* Returns the cause under which the thread's unsampled time is counted. */
static inline inp_cause inp_slot_gap_cause(const inp_slot *slot) {
    return slot->is_known_to_runtime ? INP_CAUSE_SIGNAL : INP_CAUSE_NATIVE;
}

#endif
