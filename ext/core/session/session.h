/* One process's sampling, from start to stop.
 * Context: anywhere but a signal handler, under the lock of control.h. */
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

typedef enum inp_phase {
    INP_SAMPLING,
    INP_ENDING, /* the next pass is the last */
    INP_ENDED
} inp_phase;

typedef struct inp_session {
    inp_tree tree;
    uint64_t id;
    pid_t pid;
    bool owns_output;    /* it called start, or has succeeded the process that did */
    bool is_inherited;   /* this program did not call start, and so may */
    bool pid_is_foreign; /* it lies in another namespace than the tree's first process */

    inp_sampler sampler;
    inp_threads threads;
    inp_recording recording;
    inp_native_frames native_frames;
    inp_source_hasher hasher;
    inp_wall_sampler watch;
    inp_drain drain;

    inp_ending_state ending;
    _Atomic inp_phase phase;
    atomic_bool wants_everything; /* the next pass is to leave nothing for later */
    _Atomic uint64_t ended;       /* on the monotonic clock */
    uint64_t tags_dropped_before;
    uint64_t tags_cut_before;
    _Atomic uint64_t missed; /* by the owner's last count */
    bool is_torn_down;       /* its runtime is, and only the output is left to complete */

    /* Why sampling ended early. Whoever sets `has_claimed_error` writes it, then sets `has_error`.
     */
    atomic_bool has_claimed_error;
    atomic_bool has_error;
    inprof_error error;

    /* The passes' own. Times are on the monotonic clock. */
    uint64_t next_scan;
    inp_retention_state retention;
    inp_older_children older_children;
    uint64_t next_counters;
    uint64_t host_cpu_at_scan;
    uint64_t next_look_at_uploader;
    uint64_t next_look_at_segment;
    uint64_t next_look_at_finished;
    uint64_t next_live_file;
    bool has_told_of_disk;
} inp_session;

/* Whether the current session has children. It is kept apart, so that a fork needs no lock. */
extern atomic_bool inp_has_forked;

/* How a process came into its tree. */
typedef struct inp_birth {
    uint64_t parent_id; /* 0 if it founds the tree */
    pid_t parent_pid;
    bool is_forked; /* The caller is a fork's hook, in the child. */
    bool owns_output;
    bool is_inherited;
    bool pid_is_foreign;
} inp_birth;

static inline inp_parent inp_session_as_parent(const inp_session *session) {
    return (inp_parent){session->id, session->pid, session->owns_output};
}

/* Whether the process that called start has ended the sampling of this one. */
static inline bool inp_session_was_stopped_from_above(const inp_session *session) {
    return !session->owns_output && inp_tree_has_stopped(&session->tree);
}

/* What the paths of its files are to begin with. */
inp_path inp_session_stem(const inp_session *session);

/* Has all that was sampled so far written. */
void inp_session_flush(inp_session *session, uint64_t timeout);

/* Disarm at once, and leave the rest to the next pass. The second says why, once. A pass may call
 * these too. */
void inp_session_halt(inp_session *session);
void inp_session_fail(inp_session *session, const inprof_error *reason);

/* Fails the session, as the host has taken its signal. */
void inp_session_lose_signal(inp_session *session);

/* The second also ends the drain thread. False if it took too long: the session must then be left
 * as it is. */
bool inp_session_write_rest(inp_session *session, uint64_t timeout);
bool inp_session_end(inp_session *session, uint64_t timeout);
void inp_session_free(inp_session *session);

/* The text in `stats` lives as long as the session. */
void inp_session_stats(inp_session *session, inp_stats *stats);

#endif
