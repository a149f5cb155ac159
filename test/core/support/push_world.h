/* A clock, a host and a server for push/, in which an hour passes in milliseconds. The host records
 * one sample a second into a new directory. Context: a rec_test. */
#ifndef TEST_SUPPORT_PUSH_WORLD_H
#define TEST_SUPPORT_PUSH_WORLD_H

#include "push/follow/follower.h"
#include "recordings.h"

enum { WORLD_SECONDS = 5000, WORLD_MOST_REQUESTS = 5000 };

/* A process records CPU time. A second may record allocations, which go in a request of their own.
 */
enum { WORLD_CPU, WORLD_MEMORY, WORLD_KINDS };

/* What the server can do, besides answering with a status. */
enum { WORLD_REFUSES = -1, WORLD_HANGS = -2 };

typedef struct world_request {
    uint64_t time, end;  /* when it was made, and when it had its outcome */
    int64_t start;       /* of its window */
    size_t first, count; /* the seconds whose samples it has */
    uint64_t seconds;    /* a bit for each of those, from the first: a part may skip some */
    size_t kind;
    uint32_t checksum; /* of its body */
    long answer;
} world_request;

typedef struct push_world {
    /* A test sets these. All times are nanoseconds since the host began. */
    long answer; /* from `outage_start` until `outage_end`, and otherwise 200 */
    int64_t retry_after;
    uint64_t outage_start, outage_end;
    uint64_t delay;      /* of each answer */
    size_t most_samples; /* a request with more is answered with 413, unless this is 0 */
    long poison[WORLD_KINDS][WORLD_SECONDS]; /* the answer to any request with that sample, or 0 */
    uint64_t kill_time;                      /* when the pusher is killed, unless this is 0 */

    uint64_t now;
    uint64_t exit_time; /* when the host ends, and the sender is hurried */
    size_t seconds;     /* that have been recorded */
    inp_chunk_writer *users[WORLD_KINDS];
    int segments[WORLD_KINDS];
    inp_buffer remains; /* the files as a killed pusher left them */
    bool is_killed;

    inp_sender sender;
    inp_follower follower;

    world_request requests[WORLD_MOST_REQUESTS];
    size_t request_count;
    unsigned arrivals[WORLD_KINDS][WORLD_SECONDS]; /* how often the server has stored each sample */
    bool is_excused[WORLD_KINDS][WORLD_SECONDS];   /* no pusher could have brought it in once */
    uint64_t counted_lost; /* windows, by the pushers that have ended, besides those they left */
    size_t early_memory, most_memory; /* bytes: the most in the first minute, and of all */
} push_world;

/* There is one at a time. It has the usual timing, and a checkpoint. */
push_world *world_begin(void);
void world_end(push_world *world);

/* Adds the process that records allocations. */
void world_add_memory(push_world *world);

/* Pushes as `inprof push` does, in place of the follower, and is interrupted at that time. */
void world_replay(push_world *world, uint64_t exit_time);

/* Pushes as the uploader does, until that time, and then for as long as the exit allows. */
void world_run(push_world *world, uint64_t exit_time);

/* Replaces the sender and the follower with new ones, which know only what the files do. */
void world_restart_pusher(push_world *world);

#endif
