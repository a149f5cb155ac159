/* A clock, a host and a server for push/, in which an hour passes in milliseconds. The host records
 * one sample a second into a new directory. Context: a rec_test. */
#ifndef TEST_SUPPORT_PUSH_WORLD_H
#define TEST_SUPPORT_PUSH_WORLD_H

#include "push/follower.h"
#include "recordings.h"

enum { WORLD_SECONDS = 5000, WORLD_MOST_REQUESTS = 2000 };

/* What the server can do, besides answering with a status. */
enum { WORLD_REFUSES = -1, WORLD_HANGS = -2 };

typedef struct world_request {
    uint64_t time, end;  /* when it was made, and when it had its outcome */
    int64_t start;       /* of its window */
    size_t first, count; /* the seconds whose samples it has */
    long answer;
} world_request;

typedef struct push_world {
    /* A test sets these. All times are nanoseconds since the host began. */
    long answer; /* from `outage_start` until `outage_end`, and otherwise 200 */
    int64_t retry_after;
    uint64_t outage_start, outage_end;
    uint64_t delay; /* of each answer */

    uint64_t now;
    uint64_t exit_time; /* when the host ends, and the sender is hurried */
    size_t seconds;     /* that have been recorded */
    inp_chunk_writer *writer;
    int segment;

    inp_sender sender;
    inp_follower follower;

    world_request requests[WORLD_MOST_REQUESTS];
    size_t request_count;
    unsigned arrivals[WORLD_SECONDS]; /* how often the server has stored each second's sample */
    size_t early_memory, most_memory; /* bytes: the most in the first minute, and of all */
} push_world;

/* There is one at a time. It has the usual timing, and a ledger. */
push_world *world_begin(void);
void world_end(push_world *world);

/* Pushes as the uploader does, until that time, and then for as long as the exit allows. */
void world_run(push_world *world, uint64_t exit_time);

/* Replaces the sender and the follower with new ones, which know only what the ledger does. */
void world_restart_pusher(push_world *world);

#endif
