/* The books on one thread's time off the CPU. docs/how-it-works.md explains them.
 * Context: the drain thread. */
#ifndef INP_COLLECTORS_WALL_ACCOUNT_H
#define INP_COLLECTORS_WALL_ACCOUNT_H

#include "collectors/waits.h"

/* Times are nanoseconds. */
typedef struct inp_wall_account {
    uint32_t serial;  /* of the thread; 0 while its slot is free */
    uint64_t clock;   /* its CPU clock, at the last look */
    uint64_t queued;  /* its time in the queue for a core, as far as that has been handed on */
    int64_t owed;     /* time off the CPU for which no look has paid */
    uint64_t covered; /* the time since the last look that a chunk which has ended holds */

    int64_t blocked_until; /* the time of the last look that found a new wait, in microseconds */

    /* As of the last look, if that found it blocked. */
    bool is_blocked;
    bool is_dismissed;
    uint64_t still_clock;
    uintptr_t token;
    uint32_t name_version, process_tags_version;
    inp_wait wait;
    inp_wait unread;  /* looks that could not read its stack */
    inp_wait put_off; /* rounds that the next look is to stand for too */
} inp_wall_account;

#endif
