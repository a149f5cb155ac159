#include "controller/stopping.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/log.h"
#include "os/thread.h"

static void plan_follow_up(inp_follow_up *work, inp_follow_up_kind kind,
                           const inp_session *session) {
    work->kind = kind;
    work->root = session->owns_output ? session->tree.id : session->id;
    work->departure.owns_output = session->owns_output;
    work->tree.id = session->tree.id;
    work->tree.output = session->tree.output;
    work->tree.stop_source.file = session->tree.stop_source.file;
    work->tree.pushes = session->tree.pushes;
}

static void plan_completion(inp_follow_up *work, inp_way_out way, const inp_session *session) {
    plan_follow_up(work, INP_COMPLETE, session);
    work->departure.way = way;
    work->tree = session->tree;
    work->tree.stop_source.flag = NULL; /* The flag and the tags go with the session. */
    work->tree.options.tags = NULL;
}

bool inp_do_read(inp_control_state *state, inp_request *request) {
    inp_session *session = state->session;
    inp_follow_up *work = request->follow_up;
    inp_session_flush(session, inp_request_timeout(request));
    plan_follow_up(work, INP_READ_BACK, session);
    work->ending = inp_ending_of_stop(&session->ending);
    work->output_is_saved = &state->runs.output_is_saved;
    work->readers = &state->readers;
    state->readers++;
    return true;
}

static void keep_stats(inp_last_stats *last, inp_session *session) {
    inp_session_stats(session, &last->stats);
    last->has_pushed = false;
    if (last->stats.error) {
        last->error = session->error;
        last->stats.error = last->error.message;
    }
    inp_debug("sampling has ended, with %" PRIu64 " samples and %" PRIu64 " lost",
              last->stats.samples, inp_stats_all_lost(&last->stats));
}

static void free_session(inp_control_state *state) {
    inp_session *session = atomic_exchange(&state->session, NULL);
    state->status = INP_OFF;
    inp_stop_source_close(&session->tree.stop_source);
    inp_session_free(session);
}

/* The drain thread still uses the session, and no other may open until this one has ended. */
static bool keep_finishing(inp_control_state *state, inp_request *request) {
    state->status = INP_FINISHING;
    return inp_fail(request->error, INPROF_SYSTEM,
                    "the last sampling is still waiting to write to %s: try again later",
                    state->session->tree.output.directory);
}

static bool nobody_reads(void *state) {
    return ((inp_control_state *)state)->readers == 0;
}

bool inp_end_session(inp_control_state *state, inp_request *request, inp_way_out way,
                     inp_follow_up *work) {
    inp_session *session = state->session;
    uint64_t timeout = inp_request_timeout(request);
    if (session->owns_output && way == INP_LEAVES_BY_STOP)
        inp_stop_source_raise(&session->tree.stop_source);
    bool has_ended = inp_session_end(session, timeout);
    keep_stats(&state->last, session);
    inp_wait_until(nobody_reads, state, timeout); /* Completing the output removes the parts. */
    plan_completion(work, way, session);
    if (!has_ended) {
        work->tree.membership = (inp_membership){0};
        return keep_finishing(state, request);
    }
    free_session(state);
    return true;
}

static void cut_runs_short(inp_control_state *state, inp_follow_up *work) {
    work->cut_short.newest = atomic_exchange(&state->runs.newest, NULL);
    work->cut_short.output_is_saved = state->runs.output_is_saved;
    inp_open_runs_clear(&state->runs);
}

void inp_complete_at_once(inp_control_state *state, inp_follow_up *work) {
    inprof_error error;
    cut_runs_short(state, work);
    if (!inp_follow_up_finish(work, NULL, &error)) inp_log("%s", error.message);
}

bool inp_do_stop(inp_control_state *state, inp_request *request) {
    inp_ending_state *ending = &state->session->ending;
    inp_ending_note(ending, request->run_id ? INP_ENDING_BLOCK : inp_ending_of_stop(ending));
    inp_end_session(state, request, INP_LEAVES_BY_STOP, request->follow_up);
    cut_runs_short(state, request->follow_up);
    return true;
}

bool inp_do_exit(inp_control_state *state, inp_request *request) {
    inp_ending_note(&state->session->ending, inp_ending_of_exit());
    inp_end_session(state, request, INP_LEAVES_BY_EXIT, request->follow_up);
    cut_runs_short(state, request->follow_up);
    return true;
}

bool inp_do_exit_abruptly(inp_control_state *state, inp_request *request) {
    inp_session *session = state->session;
    inp_follow_up *work = request->follow_up;
    inp_ending_note(&session->ending, inp_ending_of_exit());
    bool is_written = inp_session_write_rest(session, inp_request_timeout(request));
    state->status = INP_FINISHING;
    if (!is_written) return true;
    plan_completion(work, INP_LEAVES_ABRUPTLY, session);
    session->tree.membership = (inp_membership){0};
    cut_runs_short(state, work);
    return true;
}

/* A process that goes on to record into the same file is not missing from it. */
static bool will_be_missed(const inp_session *session, const inp_tree *next) {
    bool has_same_file = next->output.kind == INP_OUTPUT_FILE &&
                         inp_output_equals(&next->output, &session->tree.output);
    return next->origin == INP_STARTED && !has_same_file && !session->owns_output &&
           session->tree.origin == INP_EXECED;
}

bool inp_do_leave(inp_control_state *state, inp_request *request) {
    const inp_session *session = state->session;
    if (state->status == INP_ON && will_be_missed(session, request->tree))
        inp_tree_note_unsampled(&session->tree, "it called start, and from then on recorded apart");
    inp_follow_up work = {0};
    bool has_ended = inp_end_session(state, request, INP_LEAVES_BY_EXIT, &work);
    inp_complete_at_once(state, &work);
    return has_ended;
}

bool inp_do_drop(inp_control_state *state, inp_request *request) {
    inp_session *session = state->session;
    bool has_ended = inp_session_end(session, inp_request_timeout(request));
    keep_stats(&state->last, session);
    inp_open_runs_clear(&state->runs);
    if (!has_ended) return keep_finishing(state, request);
    inp_membership_leave(&session->tree.membership);
    free_session(state);
    return true;
}

bool inp_do_tear_down(inp_control_state *state, inp_request *request) {
    inp_ending_note(&state->session->ending, inp_ending_of_exit());
    inp_session_end(state->session, inp_request_timeout(request));
    state->status = INP_TORN_DOWN;
    return true;
}
