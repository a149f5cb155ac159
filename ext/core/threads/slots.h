/* A thread's memory and timer, and the books on its CPU time.
 * Context: anywhere but a signal handler, under the lock of threads.c. */
#ifndef INP_THREADS_SLOTS_H
#define INP_THREADS_SLOTS_H

#include "collectors/wall_account.h"

/* It goes to the next new thread when its own has ended. */
typedef struct inp_slot {
    inp_ring_state own_ring_state;
    inp_thread thread;
    struct inp_slot *next; /* in the list of all */
    struct inp_slot *next_free;
    _Atomic pid_t occupant; /* 0 while it is free; the drain thread reads it without the lock */
    bool has_timer;
    bool is_known_to_runtime;
    uint64_t named_at;         /* its clock, when its name was last taken from the system */
    uint64_t weighed_at_first; /* Its handler had weighed so much for the slot's earlier threads. */

    /* As of the last look at its clock, in nanoseconds. */
    uint64_t clock;
    uint64_t weighed;
    int64_t unweighed; /* CPU time since it was last heard from */
    bool was_silent;   /* since the look before */
    uint64_t spent;    /* since it was seated */
    int64_t shortfall; /* the part of that for which no sample or gap stands */

    inp_wall_account watched; /* the drain thread's own */
} inp_slot;

typedef struct inp_slots {
    inp_sampler *sampler;
    size_t ring_capacity;
    inp_slot *_Atomic all; /* only grows, so it can be walked without the lock */
    inp_slot *free;
    uint32_t last_serial;
    _Atomic uint64_t arming_cpu; /* that threads have spent on arming themselves */
    uint64_t explained;          /* the CPU time that threads have taken while seated */

    /* Of the threads that have ended: their shortfall, and how far chance would take it. */
    int64_t shortfall;
    double variance;
    bool misses_ticks;
} inp_slots;

/* Arms the thread. NULL if it is gone, or there is no room. */
inp_slot *inp_slot_take(inp_slots *slots, pid_t id, const char *name, inprof_range stack);

/* The thread must be the caller, or dead. */
void inp_slot_release(inp_slots *slots, inp_slot *slot);

/* NULL if the thread has none. */
inp_slot *inp_slot_of(inp_slots *slots, pid_t id);

void inp_slot_bind(inp_slots *slots, inp_slot *slot, uintptr_t token);
void inp_slot_set_name(inp_slot *slot, inprof_text name);
void inp_slot_set_stack(inp_slot *slot, inprof_range stack);

/* Brings the books up to the thread's clock. False if the thread is dead. */
bool inp_slot_read_clock(inp_slots *slots, inp_slot *slot);

/* A new thread has its creator's name until it takes its own, which is among its first acts. */
static inline bool inp_slot_may_have_new_name(const inp_slot *slot) {
    return slot->occupant && !slot->is_known_to_runtime && slot->named_at < INP_MILLISECOND &&
           slot->clock > slot->named_at;
}

/* CPU time for which no signal will come, and which the caller is now to count as a gap. */
uint64_t inp_slot_take_unsampled(inp_slots *slots, inp_slot *slot, bool is_last_look);

/* The same, without waiting for a long silence, if it is a native thread that blocks the signal. */
uint64_t inp_slot_take_masked(const inp_slots *slots, inp_slot *slot);

/* For a thread that is ending. CPU time that it and those before it spent between ticks, unseen,
 * and which the caller is now to count as a gap. */
uint64_t inp_slot_take_shortfall(inp_slots *slots, const inp_slot *slot);

static inline inp_cause inp_slot_gap_cause(const inp_slot *slot) {
    return slot->is_known_to_runtime ? INP_CAUSE_SIGNAL : INP_CAUSE_NATIVE;
}

/* No handler may be running. */
void inp_slots_free(inp_slots *slots);

#endif
