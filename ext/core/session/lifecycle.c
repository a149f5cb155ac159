/* Sees the session through fork, exec and exit. Any of these may be called from a signal handler of
 * the host's that has interrupted us, so no wait for a lock is without a bound. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "native/unwinder.h"
#include "os/process.h"
#include "os/signal.h"
#include "os/thread.h"
#include "session/attached.h"
#include "session/completion.h"
#include "session/controller.h"
#include "session/opening.h"
#include "session/standby.h"
#include "timers/timer.h"

#define LONGEST_WAIT_TO_PARK (100 * INP_MILLISECOND)
#define LONGEST_PATH_SEARCH (100 * INP_MILLISECOND)
#define LONGEST_WAIT_TO_LEAVE (2 * INP_SECOND)

static _Thread_local struct {
    inprof_fork_intent intent;
    bool has_blocked_signal;
    sigset_t mask;
    pid_t id;
} forking;

/* Kept apart from the session, so that a fork needs no lock to learn it. */
static _Atomic int sampling_signal;

static int parks; /* under the lock */

static bool try_lock(void *lock) {
    return pthread_mutex_trylock(lock) == 0;
}

/* A child of vfork or clone has run no hook, and the session that it sees is its parent's. */
inp_session *inp_control_lock_session(uint64_t timeout) {
    if (!inp_current_session || !inp_wait_until(try_lock, &inp_control_lock, timeout)) return NULL;
    inp_session *session = inp_current_session;
    if (session && session->pid == getpid()) return session;
    pthread_mutex_unlock(&inp_control_lock);
    return NULL;
}

static bool child_will_exec(void) {
    return forking.intent == INPROF_FORK_TO_EXEC ||
           (forking.intent == INPROF_FORK_UNKNOWN && inp_control_runtime()->announces_forks);
}

static void before_fork(void) {
    if (forking.intent != INPROF_FORK_TO_EXEC) inp_unwinder_before_fork();
    inp_timer_before_fork();
    forking.id = inp_thread_id();
    forking.has_blocked_signal = inp_current_session != NULL;
    if (!forking.has_blocked_signal) return;
    /* The kernel starts a fork over when a signal comes, so a slow one might never end. */
    inp_signal_block(sampling_signal, &forking.mask);
    if (!child_will_exec()) inp_has_forked = true;
}

static void after_fork_in_parent(void) {
    inp_timer_after_fork(false);
    inp_unwinder_after_fork(false);
    if (forking.has_blocked_signal) inp_signal_restore(&forking.mask);
}

/* A helper's children are the program's own, so they count as members although it does not. */
static void renew_membership(inp_tree *tree) {
    inp_tree_restore(tree);
    if (!tree->membership.is_passive) return;
    tree->membership.is_passive = false;
    inp_membership_enter(&tree->membership, inp_tree_file_path(tree).text, INP_TREE_FILE_OPEN);
}

static void inherit(inp_session *parent, bool succeeds) {
    inprof_error error;
    inp_birth birth = {.parent_id = parent->id,
                       .parent_pid = parent->pid,
                       .is_forked = true,
                       .owns_output = succeeds && parent->owns_output,
                       .is_inherited = !succeeds || parent->is_inherited,
                       .pid_is_foreign = parent->pid_is_foreign || getppid() == 0};
    if (birth.owns_output) parent->tree.root_pid = getpid();
    renew_membership(&parent->tree);
    inp_current_session = inp_session_open(&parent->tree, &birth, &error);
    if (inp_current_session) {
        inp_child_config_set_parent(parent->tree.id, inp_session_as_parent(inp_current_session));
        if (parent->tree.options.native && inp_unwinder_is_torn())
            inp_log("process %d has no native frames: it was forked while they were being read",
                    getpid());
    } else if (!inp_tree_has_stopped(&parent->tree)) {
        inp_log("process %d is not sampled: %s", getpid(), error.message);
        inp_tree_note_missed(&parent->tree, error.message);
    }
}

/* The parent's state was in the hands of threads that do not exist here. Only its tree is
 * used; its other mappings were not inherited, and the rest is left where it lies. */
static void after_fork_in_child(void) {
    int host_errno = errno;
    pthread_mutex_init(&inp_control_lock, NULL);
    inp_timer_after_fork(true);
    inp_unwinder_after_fork(true);
    inp_registry_forget_in_child(forking.id);
    parks = 0;
    inp_session *parent = atomic_exchange(&inp_current_session, NULL);
    bool succeeds = forking.intent == INPROF_FORK_TO_SUCCEED;
    inp_attached_forget_in_child();
    inp_standby_after_fork(!child_will_exec());
    if (parent && parent->phase == INP_SAMPLING &&
        (parent->tree.options.subprocesses || succeeds) && !child_will_exec() &&
        !inp_tree_has_stopped(&parent->tree))
        inherit(parent, succeeds);
    if (parent && !inp_current_session) inp_membership_leave(&parent->tree.membership);
    if (forking.has_blocked_signal) inp_signal_restore(&forking.mask);
    errno = host_errno;
}

void inprof_fork_intend(inprof_fork_intent intent) {
    forking.intent = intent;
    inp_session *session =
        intent == INPROF_FORK_TO_SUCCEED ? inp_control_lock_session(LONGEST_WAIT_TO_LEAVE) : NULL;
    if (!session) return;
    inp_session_flush(session, LONGEST_WAIT_TO_LEAVE);
    pthread_mutex_unlock(&inp_control_lock);
}

bool inprof_park(void) {
    /* The thread that stands by holds the lock for some milliseconds as it begins to sample. */
    bool stands_by = inp_standby_tree();
    if (stands_by ? !inp_wait_until(try_lock, &inp_control_lock, LONGEST_WAIT_TO_PARK)
                  : !inp_control_lock_session(0))
        return false;
    parks++;
    inp_standby_park();
    if (inp_current_session) inp_drain_end(&inp_current_session->drain, LONGEST_WAIT_TO_PARK);
    pthread_mutex_unlock(&inp_control_lock);
    return true;
}

void inprof_unpark(void) {
    int host_errno = errno;
    pthread_mutex_lock(&inp_control_lock);
    inp_session *session = inp_current_session;
    if (parks > 0) parks--;
    if (parks == 0) inp_standby_unpark();
    if (parks == 0 && session && session->phase != INP_ENDED && !inp_drain_run(&session->drain)) {
        inprof_error reason;
        inp_fail_errno(&reason, "cannot start a thread");
        inp_session_fail(session, &reason);
    }
    pthread_mutex_unlock(&inp_control_lock);
    errno = host_errno;
}

/* The next program may be no interpreter, and nothing would then write the file. */
static void save_before_exec(inp_session *session) {
    static uint64_t next_save; /* A search of PATH makes many attempts in a row. */
    if (inp_monotonic_time() < next_save || !inp_may_be_last(&session->tree, session->owns_output))
        return;
    inp_session_flush(session, LONGEST_WAIT_TO_LEAVE);
    inp_save_so_far(&session->tree);
    next_save = inp_monotonic_time() + LONGEST_PATH_SEARCH;
}

void inprof_before_exec(void) {
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (!session) return;
    if (session->phase == INP_SAMPLING) {
        inp_timer_run_shared(&session->sampler.plan, false);
        save_before_exec(session);
        inp_session_flush(session, LONGEST_WAIT_TO_LEAVE);
        inp_signal_discard_pending(session->sampler.plan.signal);
    }
    pthread_mutex_unlock(&inp_control_lock);
}

void inprof_after_failed_exec(void) {
    int host_errno = errno;
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (session) {
        if (session->phase == INP_SAMPLING) inp_timer_run_shared(&session->sampler.plan, true);
        pthread_mutex_unlock(&inp_control_lock);
    }
    errno = host_errno;
}

void inprof_give_up(const char *reason) {
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (!session) return;
    inprof_error error;
    inp_fail(&error, INPROF_UNSUPPORTED, "%s", reason);
    if (session->phase == INP_SAMPLING) inp_session_fail(session, &error);
    pthread_mutex_unlock(&inp_control_lock);
}

void inprof_before_signal_change(int signal) {
    inp_ending_note_trap(signal);
    if (signal != sampling_signal) return;
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (session) {
        if (session->phase == INP_SAMPLING) inp_session_lose_signal(session);
        pthread_mutex_unlock(&inp_control_lock);
    }
    if (inp_signal_is_handled_by(signal, inp_handle_signal)) inp_signal_discard_pending(signal);
}

void inprof_note_interrupt(void) {
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (!session) return;
    inp_ending_note(&session->ending, INP_ENDING_SIGNAL);
    pthread_mutex_unlock(&inp_control_lock);
}

static void stop_standing_by(void) {
    if (inp_standby_tree() && inp_wait_until(try_lock, &inp_control_lock, LONGEST_WAIT_TO_LEAVE)) {
        inp_standby_end();
        pthread_mutex_unlock(&inp_control_lock);
    }
    inp_attached_stop_telling();
}

void inprof_before_teardown(void) {
    stop_standing_by();
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (!session) return;
    inp_ending_note(&session->ending, inp_ending_of_exit());
    session->is_torn_down = true;
    inp_session_end(session, LONGEST_WAIT_TO_LEAVE);
    pthread_mutex_unlock(&inp_control_lock);
}

void inprof_before_exit(bool abruptly) {
    if (!abruptly) stop_standing_by();
    inp_session *session = inp_control_lock_session(LONGEST_WAIT_TO_LEAVE);
    if (!session) return;
    inp_ending_note(&session->ending, inp_ending_of_exit());
    inprof_error error;
    if (abruptly && (!session->owns_output || (inp_has_forked && !session->is_torn_down))) {
        /* The session is not freed, since the kernel does that sooner. */
        inp_departure departure = {.tree = &session->tree,
                                   .way = INP_LEAVES_ABRUPTLY,
                                   .owns_output = session->owns_output};
        if (inp_session_write_rest(session, LONGEST_WAIT_TO_LEAVE)) {
            inp_depart(&departure);
            if (!inp_complete(&departure, 0, NULL, &error)) inp_log("%s", error.message);
        }
        pthread_mutex_unlock(&inp_control_lock);
        return;
    }
    if (!inp_control_finish(true, NULL, &error)) inp_log("%s", error.message);
}

static void at_exit(void) {
    inprof_before_exit(false);
}

static void on_thread_exit(inp_thread_exit which) {
    if (which == INP_MAIN_THREAD_EXITS) {
        pthread_mutex_lock(&inp_control_lock);
        inp_standby_end();
        pthread_mutex_unlock(&inp_control_lock);
    } else {
        inprof_before_teardown();
    }
}

__attribute__((constructor)) static void hook_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

bool inp_lifecycle_prepare(int signal, inprof_error *error) {
    static bool is_hooked;
    sampling_signal = signal;
    inp_registry_on_exit(on_thread_exit);
    is_hooked = is_hooked || atexit(at_exit) == 0;
    return is_hooked || inp_fail_memory(error);
}
