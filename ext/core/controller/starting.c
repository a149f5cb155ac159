#include "controller/starting.h"

#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "controller/stopping.h"
#include "native/unwinder.h"
#include "os/process.h"
#include "os/signal.h"
#include "retention/salvage.h"
#include "session/opening.h"
#include "session/plan.h"
#include "timers/timer.h"
#include "uploader/client.h"

bool inp_open_session(inp_control_state *state, const inp_tree *tree, inp_birth birth,
                      inprof_error *error) {
    birth.observer = (inp_session_observer){state->on_halt, state->sources.on_attached_end};
    state->pid = getpid();
    state->status = INP_ON; /* The session may halt as soon as its thread runs. */
    state->session = inp_session_open(tree, &birth, error);
    if (!state->session) state->status = INP_OFF;
    return state->session != NULL;
}

/* Finds out whether this process can sample with the tree's options, and sets the tree's plan. */
static bool prepare(const inp_control_state *state, inp_tree *tree, inprof_error *error) {
    tree->runtime = state->runtime;
    return inp_plan_choose(tree, error) &&
           (!tree->options.native || inp_unwinder_prepare(tree->runtime->interpreter, error)) &&
           (tree->plan.kind == INP_TIMER_NONE ||
            inp_signal_claim(tree->plan.signal, inp_handle_signal, error));
}

/* Options that cannot work must not cost a process the sampling that it has. */
static bool could_replace_session(const inp_control_state *state, const inp_request *request) {
    if (!state->session) return true;
    inp_tree trial = *request->tree;
    inp_session_pause_timer(state->session); /* It would be taken for a timer of the host's. */
    bool could = prepare(state, &trial, request->error);
    inp_session_resume_timer(state->session);
    return could;
}

static bool leave_any_tree(inp_control_state *state, inp_request *request) {
    return !state->session || inp_do_leave(state, request);
}

static bool begin_sampling(inp_control_state *state, inp_tree *tree, inp_birth birth,
                           inprof_error *error) {
    if (!prepare(state, tree, error)) return false;
    if (!inp_stop_source_open(&tree->stop_source)) return inp_fail_memory(error);
    state->signal = tree->options.signal;
    birth.parent_pid = getppid();
    inprof_tags_retain(tree->options.tags);
    if (inp_open_session(state, tree, birth, error)) return true;
    inprof_tags_release(tree->options.tags);
    inp_stop_source_close(&tree->stop_source);
    return false;
}

static bool choose_output(const inp_control_state *state, inp_request *request) {
    inp_tree *tree = request->tree;
    inp_remember_stderr();
    return could_replace_session(state, request) &&
           inp_output_prepare(tree->options.output, &tree->output, request->error);
}

static bool start_new_tree(inp_control_state *state, inp_request *request) {
    inp_tree *tree = request->tree;
    /* A parent's file stays open to the process, since it enters the new tree before it leaves. */
    if (!inp_tree_create(tree, request->error) || !leave_any_tree(state, request) ||
        !inp_uploader_client_begin(tree, 0, request->error) ||
        !begin_sampling(state, tree, (inp_birth){.origin = INP_STARTED, .owns_output = true},
                        request->error)) {
        inp_abandon(tree);
        return false;
    }
    if (tree->options.timer == INP_TIMER_AUTO && tree->plan.kind == INP_TIMER_ITIMER)
        inp_log("no timer for each thread can be had, so setitimer is used. A program that this "
                "process execs from C code may be killed by SIGPROF");
    return true;
}

bool inp_do_start(inp_control_state *state, inp_request *request) {
    return choose_output(state, request) && start_new_tree(state, request);
}

/* The destination may have changed, so the tree gets a new uploader. */
static bool renew_pushing(inp_tree *tree, inprof_error *error) {
    int64_t since = tree->pushes ? inp_wall_time() : 0;
    inp_uploader_client_end(tree, false, NULL);
    return inp_uploader_client_begin(tree, since, error);
}

static bool continue_tree(inp_control_state *state, inp_request *request) {
    inp_birth birth = {.origin = INP_STARTED, .parent_id = state->session->id, .owns_output = true};
    inp_follow_up work = {0};
    inp_output_remove_parts(&request->tree->output);
    if (inp_end_session(state, request, INP_LEAVES_BY_EXIT, &work)) {
        work.tree.options = request->tree->options;
        if (renew_pushing(&work.tree, request->error) &&
            begin_sampling(state, &work.tree, birth, request->error))
            return true;
    }
    inp_complete_at_once(state, &work); /* Nothing else would save what has been sampled. */
    return false;
}

bool inp_do_restart(inp_control_state *state, inp_request *request) {
    if (!choose_output(state, request)) return false;
    return inp_output_equals(&request->tree->output, &state->session->tree.output)
               ? continue_tree(state, request)
               : start_new_tree(state, request);
}

bool inp_do_join(inp_control_state *state, inp_request *request) {
    inp_tree *tree = request->tree;
    inp_parent parent = request->parent;
    bool is_foreign = tree->pid_namespace != inp_pid_namespace();
    bool replaces_parent = parent.pid == getpid() && !is_foreign;
    inp_birth birth = {.origin = INP_EXECED,
                       .parent_id = parent.id,
                       .owns_output = replaces_parent && parent.owns_output,
                       .pid_is_foreign = is_foreign};
    inp_remember_stderr();
    if (!inp_tree_join(tree)) return true;
    bool has_left = leave_any_tree(state, request);
    if (has_left && replaces_parent) inp_live_salvage(tree->output.directory, tree->id, parent.pid);
    if (has_left && begin_sampling(state, tree, birth, request->error)) return true;
    bool has_stopped = inp_tree_has_stopped(tree); /* Its root may have just removed the parts. */
    inp_membership_leave(&tree->membership);
    return has_stopped;
}

/* The process knows best which signal is free, and what its own tags are. */
static void take_defaults(inp_options *options, const inp_options *own) {
    if (options->signal == inp_default_options.signal) options->signal = own->signal;
    if (options->timer == INP_TIMER_AUTO) options->timer = own->timer;
    inprof_tags *asked = options->tags;
    if (!asked)
        options->tags = inprof_tags_retain(own->tags);
    else if (inprof_tags_enter(own->tags, asked, &options->tags))
        inprof_tags_release(asked);
    else
        options->tags = asked;
}

bool inp_do_attach(inp_control_state *state, inp_request *request) {
    inp_tree *tree = request->tree;
    tree->options.standby = false;
    if (state->standby.is_on) take_defaults(&tree->options, &state->standby.tree.options);
    if (inp_tree_has_stopped(tree))
        return inp_fail(request->error, INPROF_SYSTEM, "it cannot reach %s",
                        tree->output.directory);
    inp_birth birth = {.origin = INP_ATTACHED, .parent_id = request->parent.id};
    return begin_sampling(state, tree, birth, request->error);
}

bool inp_do_stand_by(inp_control_state *state, inp_request *request) {
    inp_remember_stderr();
    state->pid = getpid();
    if (!state->session) state->signal = request->tree->options.signal;
    return inp_standby_begin(&state->standby, request->tree, state->sources.serve_standby_call,
                             request->error);
}
