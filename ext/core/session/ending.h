/* Finds out what ends a process's sampling, and how busy it was, for its recording to say.
 * Context: anywhere but a signal handler. */
#ifndef INP_SESSION_ENDING_H
#define INP_SESSION_ENDING_H

#include <pthread.h>
#include <stdatomic.h>

#include "profile/stats.h"

/* A session's part in this. */
typedef struct inp_ending_state {
    _Atomic inp_ending cause;
    _Atomic uint64_t busy; /* as in inp_counters */
    pthread_t starter;
    uint64_t cpu_before, queued_before; /* nanoseconds */
    bool has_queued_before;
} inp_ending_state;

/* The thread that begins the sampling calls the first. The drain thread calls the second when it
 * starts, since it alone may open files freely. */
void inp_ending_begin(inp_ending_state *state);
void inp_ending_watch_queue(inp_ending_state *state);

/* Of several causes, the one that is listed last holds. */
void inp_ending_note(inp_ending_state *state, inp_ending cause);

/* The program has set its own action for `signal`. */
void inp_ending_note_trap(int signal);

/* The cause of an exit, and that of a stop by the calling thread. */
inp_ending inp_ending_of_exit(void);
inp_ending inp_ending_of_stop(const inp_ending_state *state);

/* For the last pass: `duration` and the profiler's `own_cpu` are nanoseconds. */
void inp_ending_measure(inp_ending_state *state, uint64_t duration, uint64_t own_cpu);

#endif
