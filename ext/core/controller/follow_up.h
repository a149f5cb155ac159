/* The slow part of an event: reading the recording back, and completing the output. It works on
 * copies, so it is done after the event, while other threads may use the controller.
 * Context: anywhere but a signal handler. */
#ifndef INP_CONTROLLER_FOLLOW_UP_H
#define INP_CONTROLLER_FOLLOW_UP_H

#include "controller/runs.h"
#include "profile/stats.h"
#include "session/completion.h"

/* This says what an event has left to do. */
typedef enum inp_follow_up_kind {
    INP_NO_FOLLOW_UP,
    INP_READ_BACK, /* The session goes on, and its recording is to be read. */
    INP_COMPLETE   /* The session has ended, and the process is to leave its tree. */
} inp_follow_up_kind;

/* The actions fill this in. A zeroed one has nothing to do. */
typedef struct inp_follow_up {
    inp_follow_up_kind kind;
    inp_tree tree;           /* With INP_COMPLETE, this copy holds the process's membership. */
    uint64_t root;           /* The profile is of the process with this id, and its descendants. */
    inp_departure departure; /* The actions set its `way` and `owns_output`. */
    int64_t since;           /* A snapshot begins at this Unix time, in microseconds. */
    inp_ending ending;       /* A snapshot gives this as the cause of its end. */
    inp_open_run *run;       /* This run block has just ended, or is NULL. */
    inp_open_runs cut_short; /* These run blocks were open when the session ended. */
    _Atomic int *readers;    /* INP_READ_BACK takes one off this count when it needs no parts. */
    atomic_bool *output_is_saved; /* INP_READ_BACK sets this if it saves the first block. */
} inp_follow_up;

/* Does the work, and frees what the follow-up holds. Unless `profile` is NULL, it gets the profile
 * of the run block or else of the whole sampling, or NULL if there was nothing to do. Fails only if
 * the process owns the output and cannot read it back. */
bool inp_follow_up_finish(inp_follow_up *work, inprof_profile **profile, inprof_error *error);

#endif
