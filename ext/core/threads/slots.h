/* A thread's memory and timer, and the books on its CPU time.
 * Context: anywhere but a signal handler, under the lock of threads.c. */
#ifndef INP_THREADS_SLOTS_H
#define INP_THREADS_SLOTS_H

#include "collectors/wall_account.h"

/* It goes to the next new thread when its own has ended. */
typedef struct inp_seat {
    inp_ring_state own_ring_state;
    inp_thread thread;
    struct inp_seat *next; /* in the list of all */
    struct inp_seat *next_free;
    _Atomic pid_t occupant; /* 0 while it is free; the drain thread reads it without the lock */
    bool has_timer;
    bool is_known_to_runtime;
    uint64_t named_at;         /* its clock, when its name was last taken from the system */
    uint64_t weighed_at_first; /* Its handler had weighed so much for the seat's earlier threads. */

    /* As of the last look at its clock, in nanoseconds. */
    uint64_t clock;
    uint64_t weighed;
    int64_t unweighed; /* CPU time since it was last heard from */
    bool was_silent;   /* since the look before */
    uint64_t spent;    /* since it was seated */
    int64_t shortfall; /* the part of that for which no sample or gap stands */

    inp_watched watched; /* the drain thread's own */
} inp_seat;

typedef struct inp_seats {
    inp_sampler *sampler;
    size_t ring_capacity;
    inp_seat *_Atomic all; /* only grows, so it can be walked without the lock */
    inp_seat *free;
    uint32_t last_serial;
    _Atomic uint64_t arming_cpu; /* that threads have spent on arming themselves */
    uint64_t explained;          /* the CPU time that threads have taken while seated */

    /* Of the threads that have ended: their shortfall, and how far chance would take it. */
    int64_t shortfall;
    double variance;
    bool misses_ticks;
} inp_seats;

/* Arms the thread. NULL if it is gone, or there is no room. */
inp_seat *inp_seat_take(inp_seats *seats, pid_t id, const char *name, inprof_range stack);

/* The thread must be the caller, or dead. */
void inp_seat_vacate(inp_seats *seats, inp_seat *seat);

/* NULL if the thread has none. */
inp_seat *inp_seat_of(inp_seats *seats, pid_t id);

void inp_seat_bind(inp_seats *seats, inp_seat *seat, uintptr_t token);
void inp_seat_set_name(inp_seat *seat, inprof_text name);
void inp_seat_set_stack(inp_seat *seat, inprof_range stack);

/* Brings the books up to the thread's clock. False if the thread is dead. */
bool inp_seat_read_clock(inp_seats *seats, inp_seat *seat);

/* A new thread has its creator's name until it takes its own, which is among its first acts. */
static inline bool inp_seat_may_have_new_name(const inp_seat *seat) {
    return seat->occupant && !seat->is_known_to_runtime && seat->named_at < INP_MILLISECOND &&
           seat->clock > seat->named_at;
}

/* CPU time for which no signal will come, and which the caller is now to count as a gap. */
uint64_t inp_seat_take_unsampled(inp_seats *seats, inp_seat *seat, bool is_last_look);

/* The same, without waiting for a long silence, if it is a native thread that blocks the signal. */
uint64_t inp_seat_take_masked(const inp_seats *seats, inp_seat *seat);

/* For a thread that is ending. CPU time that it and those before it spent between ticks, unseen,
 * and which the caller is now to count as a gap. */
uint64_t inp_seat_take_shortfall(inp_seats *seats, const inp_seat *seat);

static inline inp_cause inp_seat_gap_cause(const inp_seat *seat) {
    return seat->is_known_to_runtime ? INP_CAUSE_SIGNAL : INP_CAUSE_NATIVE;
}

/* No handler may be running. */
void inp_seats_free(inp_seats *seats);

#endif
