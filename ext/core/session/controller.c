#include "session/controller.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/plain_runtime.h"
#include "native/unwinder.h"
#include "os/mapping.h"
#include "os/process.h"
#include "os/signal.h"
#include "profile/ending.h"
#include "session/completion.h"
#include "session/opening.h"
#include "session/plan.h"
#include "session/standby.h"
#include "timers/timer.h"
#include "uploader/client.h"

/* A disk that hangs must not keep the process from ending. */
#define LONGEST_WAIT_AT_EXIT (10 * INP_SECOND)

pthread_mutex_t inp_control_lock = PTHREAD_MUTEX_INITIALIZER;
inp_session *_Atomic inp_current_session;

static const inprof_runtime *_Atomic runtime = &inp_plain_runtime;
static inp_stats last_stats;
static inprof_error last_error;
static bool last_pushed;
static inp_push_counters last_tally;

void inprof_runtime_set(const inprof_runtime *chosen) {
    runtime = chosen;
}

const inprof_runtime *inp_control_runtime(void) {
    return runtime;
}

/* The process whose tree is this one's profile. */
static uint64_t root_of(const inp_session *session) {
    return session->owns_output ? session->tree.id : session->id;
}

/* Gives the tree, whose membership is then the caller's. Its page and its tags have gone. */
static void end_session(uint64_t timeout, inp_tree *tree) {
    inp_session *session = atomic_exchange(&inp_current_session, NULL);
    bool ended = inp_session_end(session, timeout);
    *tree = session->tree;
    tree->has_stopped = NULL;
    inp_session_stats(session, &last_stats);
    last_pushed = false;
    if (last_stats.error) {
        last_error = session->error;
        last_stats.error = last_error.message;
    }
    inp_debug("sampling has ended, with %" PRIu64 " samples and %" PRIu64 " lost",
              last_stats.samples, inp_stats_all_lost(&last_stats));
    if (!ended) {
        tree->membership = (inp_membership){0}; /* The drain thread may still be using it. */
        return;
    }
    inp_unmap(session->tree.has_stopped, sizeof(atomic_bool));
    inp_session_free(session);
}

void inp_control_end_own_part(uint64_t timeout) {
    if (!inp_current_session) return;
    inp_tree tree;
    end_session(timeout, &tree);
    inp_membership_leave(&tree.membership);
}

static void keep_tally(const inp_push_counters *tally, bool is_locked) {
    if (!is_locked && pthread_mutex_trylock(&inp_control_lock) != 0) return;
    last_pushed = true;
    last_tally = *tally;
    if (!is_locked) pthread_mutex_unlock(&inp_control_lock);
}

/* Under the lock. With `unlocks`, others need not wait while the recording is read. */
static bool finish(bool at_exit, inprof_profile **profile, bool unlocks, inprof_error *error) {
    const inp_session *session = inp_current_session;
    inp_tree tree;
    inp_departure departure = {.tree = &tree,
                               .way = at_exit ? INP_LEAVES_BY_EXIT : INP_LEAVES_BY_STOP,
                               .owns_output = session->owns_output};
    uint64_t root = root_of(session);
    if (session->owns_output && !at_exit) *session->tree.has_stopped = true;
    end_session(at_exit ? LONGEST_WAIT_AT_EXIT : UINT64_MAX, &tree);
    if (unlocks) pthread_mutex_unlock(&inp_control_lock);
    inp_depart(&departure);
    if (departure.owns_output && tree.pushes) keep_tally(&departure.tally, !unlocks);
    return inp_complete(&departure, root, profile, error);
}

bool inp_control_finish(bool at_exit, inprof_profile **profile, inprof_error *error) {
    if (profile) *profile = NULL;
    if (inp_current_session && inp_current_session->tree.is_attached)
        inp_control_end_own_part(LONGEST_WAIT_AT_EXIT);
    if (inp_current_session) return finish(at_exit, profile, true, error);
    pthread_mutex_unlock(&inp_control_lock);
    return true;
}

bool inp_control_open(inp_tree *tree, const inp_birth *birth, inprof_error *error) {
    const inp_options *options = &tree->options;
    tree->runtime = runtime;
    if (!inp_plan_choose(tree, error) ||
        (options->native && !inp_unwinder_prepare(runtime->interpreter, error)) ||
        !inp_lifecycle_prepare(options->signal, error))
        return false;
    tree->has_stopped = inp_map_for_children(sizeof(atomic_bool));
    if (!tree->has_stopped) return inp_fail_memory(error);
    if (tree->plan.kind == INP_TIMER_NONE ||
        inp_signal_claim(tree->plan.signal, inp_handle_signal, error))
        inp_current_session = inp_session_open(tree, birth, error);
    if (!inp_current_session) inp_unmap(tree->has_stopped, sizeof(atomic_bool));
    return inp_current_session != NULL;
}

/* The program has exec'd itself, as a server does to restart, and asks for the same output again.
 */
static bool carry_on(inp_tree *tree, const inp_session *current, inprof_error *error) {
    inp_output_remove_parts(&tree->output);
    inp_options options = tree->options;
    inp_birth birth = {.parent_id = current->id, .parent_pid = getppid(), .owns_output = true};
    end_session(UINT64_MAX, tree);
    tree->options = options;
    /* Its destination may have changed. */
    int64_t since = tree->pushes ? inp_wall_time() : 0;
    inp_uploader_client_end(tree, false, NULL);
    if (inp_tree_begin_pushing(tree, since, error) && inp_control_open(tree, &birth, error))
        return true;
    inp_departure departure = {.tree = tree, .way = INP_LEAVES_BY_EXIT, .owns_output = true};
    inprof_error unsaved;
    inp_depart(&departure);
    if (!inp_complete(&departure, tree->id, NULL, &unsaved)) inp_log("%s", unsaved.message);
    return false;
}

void inp_control_leave_inherited(void) {
    inprof_error error;
    if (inp_current_session && inp_current_session->tree.is_attached)
        inp_control_end_own_part(UINT64_MAX);
    if (inp_current_session && !finish(true, NULL, false, &error)) inp_log("%s", error.message);
}

/* What goes on to record into the same file is not missing from it. */
static void leave_for(const inp_output *output) {
    const inp_session *current = inp_current_session;
    if (!current) return;
    bool is_apart =
        output->kind != INP_OUTPUT_FILE || !inp_output_equals(output, &current->tree.output);
    if (is_apart && !current->owns_output && current->tree.was_joined &&
        current->phase == INP_SAMPLING)
        inp_tree_note_missed(&current->tree, "it called start, and from then on recorded apart");
    inp_control_leave_inherited();
}

static bool start(inp_tree *tree, inprof_error *error) {
    const inp_session *current = inp_current_session;
    if (current && !current->is_inherited)
        return inp_fail(error, INPROF_BAD_STATE, "inprof is already started: stop it first");
    const inp_options *options = &tree->options;
    inp_remember_stderr();
    if (options->standby) {
        if (options->destination.server)
            return inp_fail(error, INPROF_BAD_ARGUMENT, INP_STANDBY_CANNOT_PUSH);
        if (current && !current->tree.is_attached) leave_for(&tree->output);
        return inp_standby_begin(tree, error);
    }
    if (!inp_output_prepare(options->output, &tree->output, error)) return false;
    if (current && current->owns_output && inp_output_equals(&tree->output, &current->tree.output))
        return carry_on(tree, current, error);
    /* A parent's file stays open to it, since it is in the new tree before it leaves the old. */
    bool is_founded = inp_tree_create(tree, error);
    if (is_founded) leave_for(&tree->output);
    if (!is_founded || !inp_tree_begin_pushing(tree, 0, error) ||
        !inp_control_open(tree, &(inp_birth){.parent_pid = getppid(), .owns_output = true},
                          error)) {
        inp_abandon(tree);
        return false;
    }
    if (options->timer == INP_TIMER_AUTO && tree->plan.kind == INP_TIMER_ITIMER)
        inp_log("no timer for each thread can be had, so setitimer is used. A program that this "
                "process execs from C code may be killed by SIGPROF");
    return true;
}

bool inp_control_start(const inp_options *options, inprof_error *error) {
    inp_tree tree = {.id = inp_random(), .pid_namespace = inp_pid_namespace(), .options = *options};
    if (start(&tree, error)) return true;
    inprof_tags_release(options->tags);
    return false;
}

bool inprof_start(const inprof_option *options, size_t count, const inprof_tags *tags,
                  inprof_error *error) {
    inp_options parsed;
    if (!inp_options_read(options, count, tags, &parsed, error)) return false;
    pthread_mutex_lock(&inp_control_lock);
    bool started = inp_control_start(&parsed, error);
    pthread_mutex_unlock(&inp_control_lock);
    return started;
}

bool inprof_stop(inprof_profile **profile, inprof_error *error) {
    pthread_mutex_lock(&inp_control_lock);
    /* It undoes the program's last start, and nothing that came from outside. */
    inp_session *session = inp_current_session;
    const inp_tree *standby = inp_standby_tree();
    bool samples = session && !session->tree.is_attached,
         stands_by = standby && !standby->was_joined;
    if (samples) inp_ending_note(&session->ending, inp_ending_of_stop(&session->ending));
    if (!samples && stands_by) inp_standby_end();
    if (samples || stands_by) return inp_control_finish(false, profile, error);
    pthread_mutex_unlock(&inp_control_lock);
    if (profile) *profile = NULL;
    return true;
}

bool inprof_running(void) {
    return inp_active_sampler != NULL;
}

bool inprof_has_native_frames(void) {
    const inp_sampler *sampler = inp_sampler_borrow();
    bool has = sampler && sampler->copy_capacity > 0;
    inp_sampler_return();
    return has;
}

inprof_profile *inprof_snapshot(int64_t since, inprof_error *error) {
    pthread_mutex_lock(&inp_control_lock);
    inp_session *session = inp_current_session;
    if (!session) {
        pthread_mutex_unlock(&inp_control_lock);
        inp_fail(error, INPROF_BAD_STATE, "inprof is not running: start it first");
        return NULL;
    }
    inp_session_flush(session, UINT64_MAX);
    inp_output output = session->tree.output;
    uint64_t id = root_of(session);
    inp_ending ending = inp_ending_of_stop(&session->ending);
    pthread_mutex_unlock(&inp_control_lock);
    inprof_profile *profile = inp_output_load(&output, id, since / 1000, false, error);
    if (profile) inp_profile_set_ending(profile, ending);
    return profile;
}

void inprof_stats(inprof_stat_visitor *visit, void *context) {
    inprof_error reason;
    pthread_mutex_lock(&inp_control_lock);
    inp_session *session = inp_current_session;
    inp_stats stats = last_stats;
    if (session) inp_session_stats(session, &stats);
    if (stats.error) {
        reason = session ? session->error : last_error;
        stats.error = reason.message;
    }
    bool pushes = session ? session->tree.pushes : last_pushed;
    inp_push_counters tally =
        session && pushes ? inp_uploader_client_counters(&session->tree) : last_tally;
    pthread_mutex_unlock(&inp_control_lock);
    inp_stats_visit(&stats, visit, context);
    if (pushes) inp_push_counters_visit(&tally, visit, context);
}
