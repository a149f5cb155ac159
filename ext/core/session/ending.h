/* Finds out what ends a process's sampling, and how busy it was, for its recording to say.
 * Context: anywhere but a signal handler. */
#ifndef INP_SESSION_ENDING_H
#define INP_SESSION_ENDING_H

#include <pthread.h>
#include <stdatomic.h>

#include "profile/stats.h"

/* This is what a session knows so far of its ending. */
typedef struct inp_ending_state {
    _Atomic inp_ending cause;
    _Atomic uint64_t busy;  /* This is the share of the time worked, in thousandths. */
    pthread_t starter;      /* This thread began the sampling. */
    uint64_t cpu_before;    /* This is the process's CPU time by then, in nanoseconds. */
    uint64_t queued_before; /* This is how long its main thread had waited for a core. */
    bool has_queued_before; /* The field above has been read. */
} inp_ending_state;

/* Notes the calling thread as the one that begins the sampling, and reads the CPU clock. */
void inp_ending_begin(inp_ending_state *state);

/* Reads, the first time, how long the main thread has waited for a core. The drain thread calls it
 * when it starts, since it alone may open files freely. */
void inp_ending_watch_queue(inp_ending_state *state);

/* Notes a cause. Of several, the one that inp_ending lists last holds. */
void inp_ending_note(inp_ending_state *state, inp_ending cause);

/* Notes that the program has set its own action for `signal`. */
void inp_ending_note_trap(int signal);

/* Returns the cause to note for an exit. */
inp_ending inp_ending_of_exit(void);

/* Returns the cause to note for a stop by the calling thread. */
inp_ending inp_ending_of_stop(const inp_ending_state *state);

/* Sets `busy` in the last pass. The session's `duration` and inprof's `own_cpu` are nanoseconds. */
void inp_ending_measure(inp_ending_state *state, uint64_t duration, uint64_t own_cpu);

#endif
