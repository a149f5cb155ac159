/* A session is one process's sampling, from its start to its stop.
 * Context: anywhere but a signal handler. The controller calls these one at a time, and the drain
 * thread calls those that say so. */
#ifndef INP_SESSION_SESSION_H
#define INP_SESSION_SESSION_H

#include "collectors/wall_sampler.h"
#include "recorder/drain.h"
#include "recorder/hashing/hasher.h"
#include "recorder/native_frames.h"
#include "recorder/recording.h"
#include "retention/retention.h"
#include "session/ending.h"
#include "threads/registry.h"
#include "tree/child_config.h"
#include "tree/older_children.h"

/* This is how far the drain thread has come with a session. */
typedef enum inp_phase {
    INP_SAMPLING, /* Passes follow one another. */
    INP_ENDING,   /* The next pass is the last. */
    INP_ENDED     /* The last pass is done, and the files are closed. */
} inp_phase;

/* Through these a session tells its owner of what the owner did not ask for. Any thread may call
 * them, so they must not wait. */
typedef struct inp_session_observer {
    void (*on_halt)(void);         /* Nothing more will be sampled. */
    void (*on_attached_end)(void); /* An attached session is in its last pass. */
} inp_session_observer;

/* This holds all that one process needs in order to sample. */
typedef struct inp_session {
    inp_tree tree;
    uint64_t id; /* This names the process in the recording. */
    pid_t pid;
    inp_process_origin origin;
    bool owns_output;    /* The process called start, or has taken the place of one that did. */
    bool pid_is_foreign; /* The pid lies in another namespace than the root process's. */
    atomic_bool is_held; /* A run block of this process needs it, even if the root process stops. */
    inp_session_observer observer;

    inp_sampler sampler;
    inp_threads threads;
    inp_recording recording;
    inp_native_frames native_frames;
    inp_source_hasher hasher;
    inp_wall_sampler wall_sampler;
    inp_drain drain;

    inp_ending_state ending;
    _Atomic inp_phase phase;
    atomic_bool wants_everything; /* The next pass is to leave nothing for later. */
    _Atomic uint64_t ended;       /* The last pass ended at this monotonic time. */
    uint64_t tags_dropped_before; /* This counts the tags dropped before the session. */
    uint64_t tags_cut_before;     /* This counts the tags cut before the session. */
    _Atomic uint64_t missed;      /* This is the owner's last count of missed processes. */

    /* The error says why sampling ended early. Whoever sets `has_claimed_error` writes it, and then
     * sets `has_error`. */
    atomic_bool has_claimed_error;
    atomic_bool has_error;
    inprof_error error;

    /* Only the drain thread uses the rest. Each `next_` field is the monotonic time at which a task
     * is due. */
    uint64_t next_scan;
    inp_retention_state retention;
    inp_older_children older_children;
    uint64_t next_counters;
    uint64_t host_cpu_at_scan; /* This is the host's CPU time at the last thread scan. */
    uint64_t next_uploader_check;
    uint64_t next_segment_check;
    uint64_t next_finished_check;
    uint64_t next_live_file;
    bool has_told_of_disk; /* A failure to write has been logged. */
} inp_session;

/* This is set once the current session has a sampled child. It is kept apart from the session, so
 * that a fork needs no lock. */
extern atomic_bool inp_has_forked;

/* This says how a process comes into its tree. */
typedef struct inp_birth {
    inp_process_origin origin;
    uint64_t parent_id; /* This is 0 in the root process. */
    pid_t parent_pid;
    bool is_forked;      /* The session is opened by a fork's hook, in the child. */
    bool owns_output;    /* The session's field of this name gets this. */
    bool pid_is_foreign; /* The session's field of this name gets this. */
    inp_session_observer observer;
} inp_birth;

/* Describes the process as the parent of those that it starts. */
static inline inp_parent inp_session_as_parent(const inp_session *session) {
    return (inp_parent){session->id, session->pid, session->owns_output};
}

/* Returns whether the root process, or `inprof attach`, has ended the sampling of this process. */
static inline bool inp_session_was_stopped_from_above(const inp_session *session) {
    /* A run block sets `is_held` before it looks for the stop, so the order matters. */
    return !session->owns_output && inp_tree_has_stopped(&session->tree) && !session->is_held;
}

/* Returns what the paths of the session's files are to begin with. */
inp_path inp_session_stem(const inp_session *session);

/* Waits, for at most `timeout` nanoseconds, until all that was sampled so far is written. */
void inp_session_flush(inp_session *session, uint64_t timeout);

/* Stops the timer that the whole process shares, if the session uses one. */
void inp_session_pause_timer(inp_session *session);

/* Undoes inp_session_pause_timer, unless the session has halted. */
void inp_session_resume_timer(inp_session *session);

/* Disarms the timers at once, and leaves the rest to the next pass. A pass may call it. */
void inp_session_halt(inp_session *session);

/* Halts the session, and logs the reason unless it has failed before. A pass may call it. */
void inp_session_fail(inp_session *session, const inprof_error *reason);

/* Fails the session because the host has taken its signal. A pass may call it. */
void inp_session_lose_signal(inp_session *session);

/* Ends the sampling, and waits for the last pass. It returns false after `timeout` nanoseconds. The
 * timers are disarmed then too, but the drain thread still uses the session. */
bool inp_session_write_rest(inp_session *session, uint64_t timeout);

/* Does what inp_session_write_rest does, and then ends the drain thread. It may be called again. */
bool inp_session_end(inp_session *session, uint64_t timeout);

/* Frees a session for which inp_session_end has returned true. */
void inp_session_free(inp_session *session);

/* Fills in the session's statistics, whose text lives as long as the session. A pass may call it.
 */
void inp_session_stats(inp_session *session, inp_stats *stats);

#endif
