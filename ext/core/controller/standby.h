/* Standing by: a thread that sleeps until `inprof attach` calls.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_CONTROLLER_STANDBY_H
#define INP_CONTROLLER_STANDBY_H

#include "os/parkable_thread.h"
#include "tree/tree.h"

/* The standby thread calls this for each request, and passes `answer` on to the caller. The answer
 * has room for INP_LONGEST_ANSWER bytes. If this returns false, the thread tries again shortly. */
typedef bool inp_standby_server(const char *request, char *answer);

/* A zeroed one does not stand by. */
typedef struct inp_standby {
    atomic_bool is_on;
    inp_tree tree; /* This has the options that an attach falls back on, and children inherit. */
    inp_standby_server *serve;
    inp_parkable_thread thread;
    atomic_bool is_listening; /* The thread has its socket. */
    atomic_bool is_awaited;   /* A start waits for the thread, and will report its failure. */
    _Atomic int failure;      /* This is the errno of a thread that could not listen. */
} inp_standby;

/* Begins to stand by, or changes the options of a process that does so already. */
bool inp_standby_begin(inp_standby *standby, const inp_tree *tree, inp_standby_server *serve,
                       inprof_error *error);

/* Stops standing by, within a bounded wait. It does nothing if the process does not stand by. */
void inp_standby_end(inp_standby *standby);

/* Ends the thread for a moment, within a bounded wait. */
void inp_standby_park(inp_standby *standby);

/* Starts the thread again, if the process stands by. */
void inp_standby_unpark(inp_standby *standby);

/* Notes in a forked child that the thread has not come along. */
void inp_standby_forget_thread(inp_standby *standby);

/* Has a forked child stand by too, if its parent did so with the option `subprocesses`. */
void inp_standby_inherit(inp_standby *standby);

#endif
