/* Thread slots. A slot is all that sampling one thread takes: its memory, its timer, and the
 * accounting of its CPU time. Context: anywhere but a signal handler, under the registry's lock. */
#ifndef INP_THREADS_SLOTS_H
#define INP_THREADS_SLOTS_H

#include "capture/handler.h"

/* This is one thread's slot. It goes to the next new thread when its own has ended. */
typedef struct inp_slot {
    inp_ring_state own_ring_state;
    inp_thread thread;     /* This is the part that the signal handler uses. */
    struct inp_slot *next; /* This links the list of all slots. */
    struct inp_slot *next_free;
    _Atomic pid_t owner; /* This is the thread's id, or 0. It may be read without the lock. */
    bool has_timer;
    bool is_known_to_runtime;  /* The thread has been announced, named or bound. */
    uint64_t named_at;         /* The clock read this when the name last came from the kernel. */
    uint64_t weighed_at_first; /* The samples of the slot's earlier threads weighed so much. */

    /* threads/cpu_accounting.h keeps these as of the last reading of the clock, in nanoseconds. */
    uint64_t clock;    /* This is the reading itself. */
    uint64_t weighed;  /* The slot's samples and losses weighed so much. */
    int64_t unweighed; /* The thread has taken so much CPU time since it was last sampled. */
    bool was_silent;   /* No sample came between the last two readings. */
    uint64_t spent;    /* The thread has taken so much CPU time since it got the slot. */
    int64_t deficit;   /* No sample or gap stands for this part of `spent`. */
} inp_slot;

/* These are all the slots of one session. */
typedef struct inp_slots {
    inp_sampler *sampler;
    size_t ring_capacity;  /* Each slot's own ring has this many bytes. */
    inp_slot *_Atomic all; /* This list only grows at its head, and needs no lock to be walked. */
    inp_slot *free;
    uint32_t last_serial; /* This is the number that the newest thread was given. */
    _Atomic uint64_t
        arming_cpu;     /* Threads have spent this many nanoseconds on arming themselves. */
    uint64_t explained; /* Slots and gaps account for this many nanoseconds of CPU time. */

    int64_t deficit;   /* This is the sum of the deficits of the threads that have exited. */
    double variance;   /* Chance alone would give that sum this variance. */
    bool misses_ticks; /* The sum has once been more than chance explains. */
} inp_slots;

/* Gives the thread a slot and starts its timer. It returns NULL if the thread is gone or there is
 * no room. */
inp_slot *inp_slot_take(inp_slots *slots, pid_t id, const char *name, inprof_range stack);

/* Destroys the slot's timer and frees it for reuse. Its thread must be the caller, or dead. */
void inp_slot_release(inp_slots *slots, inp_slot *slot);

/* Sets the token that the thread's samples see, as inprof_thread_bind describes. */
void inp_slot_bind(inp_slots *slots, inp_slot *slot, uintptr_t token);

/* Sets the name that the thread's next samples get. It is repaired and cut to fit. */
void inp_slot_set_name(inp_slot *slot, inprof_text name);

/* Sets the bounds within which the signal handler may read the thread's stack. */
void inp_slot_set_stack(inp_slot *slot, inprof_range stack);

/* Unmaps all the slots. No thread may be using the sampler. */
void inp_slots_free(inp_slots *slots);

#endif
