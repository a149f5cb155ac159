#include "controller/actions.h"

#include "base/error.h"
#include "base/log.h"
#include "controller/forking.h"
#include "controller/starting.h"
#include "controller/stopping.h"
#include "os/signal.h"
#include "session/user_change.h"
#include "uploader/client.h"

/* A search of PATH makes many attempts to exec in a row, and takes no longer than this. */
#define LONGEST_PATH_SEARCH (100 * INP_MILLISECOND)

static bool refuse(inp_control_state *state, inp_request *request) {
    if (request->run && request->tree->options.standby)
        return inp_fail(request->error, INPROF_BAD_ARGUMENT,
                        "a block cannot stand by: use start for that");
    const char *reason = "inprof is already started: stop it first";
    if (request->event == INP_EVENT_SNAPSHOT) reason = "inprof is not running: start it first";
    if (request->event == INP_EVENT_ATTACH) reason = "it has begun to sample by itself";
    if (inp_rule_inputs_of(state, request).status == INP_IN_VFORK_CHILD)
        reason = "inprof cannot be used in a child of vfork or clone: make the child with fork";
    return inp_fail(request->error, INPROF_BAD_STATE, "%s", reason);
}

static void open_first_run(inp_control_state *state, inp_request *request) {
    request->run->is_first = true;
    state->runs.keep_sampling_on = true;
    inp_open_runs_add(&state->runs, request->run);
}

/* A block that names no mode has the default, and is content with any. */
static void tell_of_missing_modes(inp_control_state *state, inp_mode_set asked) {
    inp_mode_set in_use = state->session->tree.options.modes;
    if (asked == inp_default_options.modes || asked == INP_EVERY_MODE || !(asked & ~in_use) ||
        state->runs.has_told_of_modes)
        return;
    state->runs.has_told_of_modes = true;
    inp_log("a run block asked for mode %s, but gets %s, in which sampling is on already",
            inp_mode_set_name(asked), inp_mode_set_name(in_use));
}

/* The root process stops first and then looks for holds, and this does the reverse. So either the
 * root process sees the hold, or this sees the stop. */
static bool hold(inp_control_state *state, inp_request *request) {
    inp_session *session = state->session;
    bool was_held = atomic_exchange(&session->is_held, true);
    request->run->hold = inp_hold_take(&session->tree);
    if (was_held || !inp_tree_has_stopped(&session->tree)) return true;
    inp_hold_release(&request->run->hold);
    inp_saved_recording_remove(&session->tree);
    session->is_held = false;
    inp_session_halt(session);
    request->is_overtaken = true;
    return false;
}

/* A stop from above takes effect with the end of the last block that had a hold. */
static void update_hold(inp_control_state *state) {
    inp_session *session = state->session;
    if (!session || !session->is_held || inp_open_runs_hold(&state->runs)) return;
    session->is_held = false;
    if (state->status == INP_ON && inp_session_was_stopped_from_above(session))
        inp_session_halt(session);
}

static bool open_run(inp_control_state *state, inp_request *request) {
    inp_open_run *run = request->run;
    inp_tree *wanted = request->tree;
    if (run->has_output) {
        if (!inp_output_prepare(wanted->options.output, &wanted->output, request->error))
            return false;
        inp_open_run_set_output(run, &wanted->output);
    }
    tell_of_missing_modes(state, wanted->options.modes);
    run->began = inp_monotonic_time();
    inp_open_runs_add(&state->runs, run);
    return true;
}

static void close_run(inp_control_state *state, inp_request *request) {
    inp_open_run *run = request->follow_up->run = inp_open_runs_take(&state->runs, request->run_id);
    run->ended = request->time;
    /* Later blocks keep the sampling on, and their samples are not to be in the first's output. */
    if (run->is_first && run->has_output && state->runs.newest)
        inp_open_run_set_output(run, &state->session->tree.output);
}

static void release_signal(void) {
    for (int signal = 1; signal < NSIG; signal++) {
        if (!inp_signal_is_handled_by(signal, inp_handle_signal)) continue;
        inp_signal_discard_pending(signal);
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

static void park(inp_control_state *state, uint64_t timeout) {
    state->parks++;
    inp_standby_park(&state->standby);
    if (state->session) inp_drain_end(&state->session->drain, timeout);
}

static void unpark(inp_control_state *state) {
    inp_session *session = state->session;
    if (state->parks > 0) state->parks--;
    if (state->parks > 0) return;
    inp_standby_unpark(&state->standby);
    if (!session || session->phase == INP_ENDED || inp_drain_run(&session->drain)) return;
    inprof_error reason;
    inp_fail_errno(&reason, "cannot start a thread");
    inp_session_fail(session, &reason);
}

static void prepare_exec(inp_control_state *state, uint64_t timeout) {
    inp_session *session = state->session;
    inp_session_pause_timer(session);
    /* The next program may be no interpreter, and nothing would then write the file. */
    if (inp_monotonic_time() >= state->next_save && !state->runs.output_is_saved &&
        inp_may_be_last(&session->tree, session->owns_output)) {
        inp_session_flush(session, timeout);
        inp_save_so_far(&session->tree);
        state->next_save = inp_monotonic_time() + LONGEST_PATH_SEARCH;
    }
    inp_session_flush(session, timeout);
    inp_signal_discard_pending(session->sampler.plan.signal);
}

static void hand_over(inp_session *session, uid_t user, uint64_t timeout) {
    if (!inp_drain_end(&session->drain, timeout)) {
        inp_drain_run(&session->drain); /* This calls the park off. */
        return;
    }
    inp_session_hand_over(session, user);
    /* The new thread opens the recording now, in case a directory above is closed to the user. */
    inp_session_flush(session, timeout);
}

static void fail(inp_session *session, const char *reason) {
    inprof_error error;
    inp_fail(&error, INPROF_UNSUPPORTED, "%s", reason);
    inp_session_fail(session, &error);
}

/* These are the actions that take a request whole. Only they can fail. */
static bool (*const requested[INP_ACTION_COUNT])(inp_control_state *, inp_request *) = {
    [INP_DO_REFUSE] = refuse,
    [INP_DO_START] = inp_do_start,
    [INP_DO_RESTART] = inp_do_restart,
    [INP_DO_JOIN] = inp_do_join,
    [INP_DO_ATTACH] = inp_do_attach,
    [INP_DO_STAND_BY] = inp_do_stand_by,
    [INP_DO_HOLD] = hold,
    [INP_DO_OPEN_RUN] = open_run,
    [INP_DO_READ] = inp_do_read,
    [INP_DO_STOP] = inp_do_stop,
    [INP_DO_EXIT] = inp_do_exit,
    [INP_DO_EXIT_ABRUPTLY] = inp_do_exit_abruptly,
    [INP_DO_LEAVE] = inp_do_leave,
    [INP_DO_DROP] = inp_do_drop,
    [INP_DO_TEAR_DOWN] = inp_do_tear_down,
};

static void take_simple(inp_action action, inp_control_state *state, inp_request *request) {
    inp_session *session = state->session;
    uint64_t timeout = inp_request_timeout(request);
    switch (action) {
    case INP_DO_INHERIT:
        inp_do_inherit(state);
        break;
    case INP_DO_SUCCEED:
        inp_do_succeed(state);
        break;
    case INP_DO_FORGET:
        inp_do_forget(state);
        break;
    case INP_DO_KEEP_STANDBY:
        inp_standby_inherit(&state->standby);
        break;
    case INP_DO_END_STANDBY:
        inp_standby_end(&state->standby);
        break;
    case INP_DO_OPEN_FIRST_RUN:
        open_first_run(state, request);
        break;
    case INP_DO_CLOSE_RUN:
        close_run(state, request);
        break;
    case INP_DO_RELEASE_SIGNAL:
        release_signal();
        break;
    case INP_DO_PARK:
        park(state, timeout);
        break;
    case INP_DO_UNPARK:
        unpark(state);
        break;
    case INP_DO_FLUSH:
        inp_session_flush(session, timeout);
        break;
    case INP_DO_PREPARE_EXEC:
        prepare_exec(state, timeout);
        break;
    case INP_DO_RESUME:
        inp_session_resume_timer(session);
        break;
    case INP_DO_HAND_OVER:
        hand_over(session, request->user, timeout);
        break;
    case INP_DO_TELL_UPLOADER:
        inp_uploader_client_before_user_change(&session->tree);
        break;
    case INP_DO_FAIL:
        fail(session, request->reason);
        break;
    case INP_DO_LOSE_SIGNAL:
        inp_session_lose_signal(session);
        break;
    case INP_DO_NOTE_INTERRUPT:
        inp_ending_note(&session->ending, INP_ENDING_SIGNAL);
        break;
    default:
        break;
    }
}

bool inp_act(inp_decision decision, inp_control_state *state, inp_request *request) {
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < INP_MOST_ACTIONS; i++) {
        inp_action action = decision.actions[i];
        if (requested[action])
            goes_on = requested[action](state, request);
        else
            take_simple(action, state, request);
    }
    update_hold(state);
    return goes_on;
}
