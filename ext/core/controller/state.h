/* The state that the controller guards, and the request that comes with an event. The controller
 * has the only state, and lends it to one action at a time.
 * Context: anywhere but a signal handler. */
#ifndef INP_CONTROLLER_STATE_H
#define INP_CONTROLLER_STATE_H

#include "controller/follow_up.h"
#include "controller/rules.h"
#include "controller/standby.h"
#include "session/session.h"

/* Through these, inprof's own threads and the C library raise events. */
typedef struct inp_event_sources {
    void (*at_exit)(void);                  /* The C library calls this from exit. */
    inp_standby_server *serve_standby_call; /* The standby thread calls this. */
    void (*on_attached_end)(void); /* The drain thread calls this as an attached session ends. */
} inp_event_sources;

/* These are the statistics of the last session that has ended. */
typedef struct inp_last_stats {
    inp_stats stats;
    inprof_error error; /* This holds the text of `stats.error`. */
    bool has_pushed;    /* The session had an uploader, whose counters follow. */
    inp_push_counters push_counters;
} inp_last_stats;

/* This is all that inprof keeps about the process. Any thread may read the atomic fields. */
typedef struct inp_control_state {
    _Atomic inp_status status;
    inp_session
        *_Atomic session; /* It is whole whenever it is set, so a forked child can use it. */
    const inprof_runtime *_Atomic runtime;
    _Atomic int signal;  /* This is the signal of the last start. */
    _Atomic int readers; /* So many threads are reading the session's recording back. */
    pid_t pid;           /* The session and the standby thread belong to this process. */
    int parks;           /* So many parks have not been undone yet. */
    uint64_t next_save;  /* No exec saves the output before this monotonic time. */
    inp_standby standby;
    inp_open_runs runs;
    inp_last_stats last;
    inp_event_sources sources;
    void (*on_halt)(void); /* A session calls this when it stops sampling. */
} inp_control_state;

/* This is an event with its arguments. Each event uses only the fields that concern it. */
typedef struct inp_request {
    inp_control_event event;
    inp_tree *tree;           /* This is the tree to start, join, attach to or stand by for. */
    inp_parent parent;        /* This process handed the tree on. */
    inp_open_run *run;        /* This block begins. The state owns it if the event succeeds. */
    uint64_t run_id;          /* This block ends. */
    uint64_t time;            /* The block ended at this monotonic time. */
    uid_t user;               /* The process is about to become this user. */
    const char *reason;       /* This is why the runtime cannot be sampled any more. */
    inp_follow_up *follow_up; /* An event that may read or complete the output needs this. */
    inprof_error *error;      /* This gets the cause of a failure, unless it is NULL. */
    bool is_overtaken; /* An action found the root process stopped, and halted the session. */
} inp_request;

/* Returns the part of the state that the rules look at. */
inp_rule_inputs inp_rule_inputs_of(const inp_control_state *state, const inp_request *request);

/* Returns how many nanoseconds an action may wait for the drain thread. */
static inline uint64_t inp_request_timeout(const inp_request *request) {
    return inp_timeouts_of(request->event).for_disk;
}

#endif
