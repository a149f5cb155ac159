/* The accounting of one thread's time off the CPU. docs/how-it-works.md explains it.
 * Context: the drain thread. */
#ifndef INP_COLLECTORS_WALL_ACCOUNT_H
#define INP_COLLECTORS_WALL_ACCOUNT_H

#include "collectors/waits.h"
#include "threads/slots.h"

/* This is the account of the thread that has one slot. Times are nanoseconds. */
typedef struct inp_wall_account {
    inp_slot *slot;
    struct inp_wall_account *next; /* The accounts are linked in the order of their slots. */

    uint32_t serial;  /* This is the thread's number, or 0 while the slot is free. */
    uint64_t clock;   /* Its CPU clock read this at the last poll. */
    uint64_t queued;  /* This much of its time in the queue for a core has been accounted for. */
    int64_t deficit;  /* No poll has stood for so much of its time off the CPU. */
    uint64_t covered; /* A chunk that has ended holds so much of the time since the last poll. */

    /* A poll last found a new wait then, in microseconds since the Unix epoch. */
    int64_t blocked_until;

    bool is_blocked;   /* The last poll found the thread blocked. */
    bool is_dismissed; /* The runtime then said that it is to have no sample. */

    /* The thread's stack and tags are as last read for as long as these stay the same. */
    uint64_t still_clock;
    uintptr_t token;
    uint32_t name_version, process_tags_version;

    inp_wait wait;    /* This is the wait that the thread is in, if any. */
    inp_wait unread;  /* This sums up the polls that could not read the stack. */
    inp_wait skipped; /* This sums up the polls that passed over the idle thread. */
} inp_wall_account;

#endif
