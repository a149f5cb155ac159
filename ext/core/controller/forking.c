#include "controller/forking.h"

#include <unistd.h>

#include "base/log.h"
#include "controller/notifier.h"
#include "controller/starting.h"
#include "native/unwinder.h"
#include "os/signal.h"
#include "os/thread.h"
#include "timers/timer.h"
#include "tree/unsampled.h"

/* This is what the thread that forks carries into the child. */
static _Thread_local struct {
    inprof_fork_intent intent;
    pid_t id;
    bool has_blocked_signal;
    sigset_t mask;
} forking;

enum { MOST_RUNTIME_RESETS = 8 };

typedef void reset_function(void);
static reset_function *_Atomic runtime_resets[MOST_RUNTIME_RESETS];

void inp_fork_set_intent(inprof_fork_intent intent) {
    forking.intent = intent;
}

bool inp_fork_add_reset(reset_function *reset) {
    for (size_t i = 0; i < MOST_RUNTIME_RESETS; i++)
        if (atomic_compare_exchange_strong(&runtime_resets[i], &(reset_function *){NULL}, reset))
            return true;
    return false;
}

inp_control_event inp_fork_event(const inp_control_state *state) {
    if (forking.intent == INPROF_FORK_TO_SUCCEED) return INP_EVENT_FORK_TO_SUCCEED;
    bool will_exec = forking.intent == INPROF_FORK_TO_EXEC ||
                     (forking.intent == INPROF_FORK_UNKNOWN && state->runtime->announces_forks);
    return will_exec ? INP_EVENT_FORK_TO_EXEC : INP_EVENT_FORK;
}

void inp_fork_prepare(const inp_control_state *state) {
    if (forking.intent != INPROF_FORK_TO_EXEC) inp_unwinder_before_fork();
    inp_timer_before_fork();
    forking.id = inp_thread_id();
    forking.has_blocked_signal = state->status != INP_OFF;
    if (!forking.has_blocked_signal) return;
    /* The kernel starts a fork over when a signal comes, so a slow one might never end. */
    inp_signal_block(state->signal, &forking.mask);
    if (inp_fork_event(state) != INP_EVENT_FORK_TO_EXEC) inp_has_forked = true;
}

void inp_fork_resume_parent(void) {
    inp_timer_after_fork(false);
    inp_unwinder_after_fork(false);
    if (forking.has_blocked_signal) inp_signal_restore(&forking.mask);
}

/* Every module that has a lock, a thread or a count of threads at work is reset from here. */
void inp_fork_reset_child(inp_control_state *state) {
    inp_registry_forget_in_child(forking.id);
    inp_timer_after_fork(true);
    inp_unwinder_after_fork(true);
    inp_notifiers_forget_in_child();
    for (size_t i = 0; i < MOST_RUNTIME_RESETS && runtime_resets[i]; i++)
        runtime_resets[i]();
    inp_standby_forget_thread(&state->standby);
    inp_open_runs_forget_holds(&state->runs);
    state->pid = getpid();
    state->parks = state->readers = 0;
    if (!state->session) state->status = INP_OFF; /* Another thread was opening or freeing one. */
}

void inp_fork_resume_child(void) {
    if (forking.has_blocked_signal) inp_signal_restore(&forking.mask);
}

/* A helper's children are the program's own, so they count as members although it does not. */
static void renew_membership(inp_tree *tree) {
    inp_tree_restore(tree);
    if (!tree->membership.is_passive) return;
    tree->membership.is_passive = false;
    inp_membership_enter(&tree->membership, inp_tree_file_path(tree).text, INP_TREE_FILE_OPEN);
}

/* Of the parent's session only the tree is used. Its mappings were not inherited, and the rest may
 * be half changed, so it is left where it lies. */
static void forget(inp_control_state *state, inp_session *parent) {
    if (parent) inp_membership_leave(&parent->tree.membership);
    state->session = NULL;
    state->status = INP_OFF;
    inp_open_runs_clear(&state->runs);
}

static bool open_in_child(inp_control_state *state, inp_session *parent, inp_birth birth) {
    inprof_error error;
    inp_tree *tree = &parent->tree;
    birth.is_forked = true;
    birth.parent_id = parent->id;
    birth.parent_pid = parent->pid;
    birth.pid_is_foreign = parent->pid_is_foreign || getppid() == 0;
    if (inp_tree_has_stopped(tree)) return false;
    if (birth.owns_output) tree->root_pid = getpid();
    renew_membership(tree);
    if (!inp_open_session(state, tree, birth, &error)) {
        if (inp_tree_has_stopped(tree)) return false;
        inp_log("process %d is not sampled: %s", getpid(), error.message);
        inp_tree_note_unsampled(tree, error.message);
        return false;
    }
    inp_child_config_set_parent(tree->id, inp_session_as_parent(state->session));
    if (tree->options.native && inp_unwinder_is_torn())
        inp_log("process %d has no native frames: it was forked while they were being read",
                getpid());
    return true;
}

void inp_do_inherit(inp_control_state *state) {
    inp_session *parent = state->session;
    inp_birth birth = {.origin = parent->origin == INP_ATTACHED ? INP_ATTACHED : INP_FORKED};
    inp_open_runs_inherit(&state->runs, false);
    if (!open_in_child(state, parent, birth)) forget(state, parent);
}

void inp_do_succeed(inp_control_state *state) {
    inp_session *parent = state->session;
    inp_birth birth = {.origin = parent->origin, .owns_output = parent->owns_output};
    inp_open_runs_inherit(&state->runs, true);
    if (!open_in_child(state, parent, birth)) forget(state, parent);
}

void inp_do_forget(inp_control_state *state) {
    forget(state, state->session);
}
