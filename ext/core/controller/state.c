#include "controller/state.h"

#include <unistd.h>

static unsigned facts_of_session(const inp_session *session, const inp_request *request) {
    return (session->owns_output ? INP_OWNS_OUTPUT : 0) | (inp_has_forked ? INP_HAS_CHILDREN : 0) |
           (session->tree.options.subprocesses ? INP_FOLLOWS_FORKS : 0) |
           (request->tree && request->tree->id == session->tree.id ? INP_SAME_TREE : 0);
}

static unsigned facts_of_standby(const inp_standby *standby) {
    return INP_STANDS_BY | (standby->tree.origin == INP_STARTED ? INP_STARTED_STANDBY : 0);
}

static unsigned facts_of_run(const inp_open_runs *runs, uint64_t id) {
    return (inp_open_runs_have(runs, id) ? INP_RUN_IS_OPEN : 0) |
           (inp_open_runs_end_with(runs, id) ? INP_RUN_IS_LAST : 0);
}

inp_situation inp_situation_of(const inp_control_state *state, const inp_request *request) {
    const inp_session *session = state->session;
    inp_situation situation = {.status = state->status};
    if ((session || state->standby.is_on) && state->pid != getpid())
        situation.status = INP_BORROWED;
    if (session) situation.origin = session->origin;
    if (session) situation.facts |= facts_of_session(session, request);
    if (state->standby.is_on) situation.facts |= facts_of_standby(&state->standby);
    if (request->tree && request->tree->options.standby) situation.facts |= INP_ASKS_STANDBY;
    if (request->run_id) situation.facts |= facts_of_run(&state->runs, request->run_id);
    return situation;
}
