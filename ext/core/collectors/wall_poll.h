/* The poll of one thread, which accounts for its time off the CPU since the last poll.
 * collectors/wall_sampler.h decides when to poll. Context: the drain thread. */
#ifndef INP_COLLECTORS_WALL_POLL_H
#define INP_COLLECTORS_WALL_POLL_H

#include "collectors/stop_detector.h"
#include "collectors/wall_account.h"

/* This is the state of a session's wall sampler. */
typedef struct inp_wall_sampler {
    inp_slots *slots;           /* This is NULL unless the wall sampler is open. */
    inp_wall_account *accounts; /* Each slot that has been polled has one. */
    inp_encoder *encoder;
    char *workspace; /* The stacks of blocked threads are read into this. */
    inp_stop_detector stop_detector;
    uint64_t random;   /* This is the state from which the times of polls are drawn. */
    uint64_t stride;   /* A thread that has long been idle is read at one in this many polls. */
    uint64_t restarts; /* The encoder had begun this many new chunks by the last poll. */
    bool is_late;      /* The poll under way has had to wait for a core. */
    bool knows_chunk;  /* A whole poll has gone into the present chunk. */

    uint64_t last; /* The last poll was at this monotonic time. */
    uint64_t next; /* The next poll is due at this monotonic time. */
    uint64_t step; /* The last two polls were this many nanoseconds apart. */
    int64_t time;  /* The last poll was then, in microseconds since the Unix epoch. */
} inp_wall_sampler;

/* Accounts for the thread's part in the last step. The caller has borrowed the sampler. */
void inp_wall_poll_thread(inp_wall_sampler *wall, inp_wall_account *account);

/* Accounts for a stop of the process that has just been taken out of the step, since by the next
 * poll the thread may be elsewhere, or gone. `now` is on the monotonic clock. */
void inp_wall_poll_over_stop(inp_wall_sampler *wall, inp_wall_account *account, uint64_t length,
                             uint64_t now);

/* Counts the polls that could not read the thread's stack as lost. */
void inp_wall_poll_lose_unread(inp_wall_sampler *wall, inp_wall_account *account);

/* Forgets all waits if their chunk has ended, since it covers them and their numbers were its own.
 */
void inp_wall_poll_follow_chunk(inp_wall_sampler *wall);

#endif
