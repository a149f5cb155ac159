/* The state that the controller guards, and the request that comes with an event. A process has one
 * state, in controller.c, which passes it to each action while it holds the lock.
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
    inp_standby_server *serve_standby_call; /* The standby thread calls this for each request. */
    void (*on_attached_end)(void); /* The drain thread calls this as an attached session ends. */
} inp_event_sources;

/* These are the statistics of the last session that has ended. */
typedef struct inp_last_stats {
    inp_stats stats;
    inprof_error error; /* This holds the text of `stats.error`. */
    bool has_pushed;    /* The session had an uploader, whose counters follow. */
    inp_push_counters push_counters;
} inp_last_stats;

/* This is the lifecycle state of the process. Any thread may read the atomic fields. The origin,
 * and whether the process owns the output, are kept in the session. */
typedef struct inp_control_state {
    _Atomic inp_status status;
    /* This is the session, or NULL. It is set only once the session is fully initialised, so a
     * child can use it whenever it was forked. */
    inp_session *_Atomic session;
    /* This is the interpreter that new sessions sample. */
    const inprof_runtime *_Atomic runtime;
    /* This is the number of the sampling signal, as the last session or standby chose it. */
    _Atomic int signal;
    /* This is the number of threads that are reading the session's recording without the lock. */
    _Atomic int readers;
    /* The session and the standby thread belong to the process with this pid. */
    pid_t pid;
    /* This is the number of inprof_park calls that await their inprof_unpark. While it is above 0,
     * inprof's own threads are not running. */
    int parks;
    /* An exec saves the output only after this monotonic time, so that a search of PATH, which
     * tries many execs, saves it once. */
    uint64_t next_save;
    inp_standby standby;
    inp_open_runs runs; /* These are the run blocks that have begun and not yet ended. */
    inp_last_stats last;
    inp_event_sources sources;
    void (*on_halt)(void); /* A session calls this when it stops sampling. */
} inp_control_state;

/* This is an event with its arguments. Each event uses only the fields that concern it. */
typedef struct inp_request {
    inp_control_event event;
    inp_tree *tree;           /* This is the tree to start, join, attach to or stand by for. */
    inp_parent parent;        /* This is the parent, whose child config names that tree. */
    inp_open_run *run;        /* This run block begins. The state owns it if the event succeeds. */
    uint64_t run_id;          /* The run block with this id ends. */
    uint64_t time;            /* That run block ended at this monotonic time. */
    uid_t user;               /* The process is about to become this user. */
    const char *reason;       /* This is why the runtime cannot be sampled any more. */
    inp_follow_up *follow_up; /* An event that may read or complete the output needs this. */
    inprof_error *error;      /* This gets the cause of a failure, unless it is NULL. */
    bool is_overtaken; /* An action found that the root had stopped, so the rules must decide anew.
                        */
} inp_request;

/* Returns the part of the state that the rules look at. */
inp_rule_inputs inp_rule_inputs_of(const inp_control_state *state, const inp_request *request);

/* Returns how many nanoseconds an action may wait for the drain thread. */
static inline uint64_t inp_request_timeout(const inp_request *request) {
    return inp_timeouts_of(request->event).for_disk;
}

#endif
