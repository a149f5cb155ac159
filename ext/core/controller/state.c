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

inp_rule_inputs inp_rule_inputs_of(const inp_control_state *state, const inp_request *request) {
    const inp_session *session = state->session;
    inp_rule_inputs inputs = {.status = state->status};
    if ((session || state->standby.is_on) && state->pid != getpid())
        inputs.status = INP_IN_VFORK_CHILD;
    if (session) inputs.origin = session->origin;
    if (session) inputs.facts |= facts_of_session(session, request);
    if (state->standby.is_on) inputs.facts |= facts_of_standby(&state->standby);
    if (request->tree && request->tree->options.standby) inputs.facts |= INP_ASKS_STANDBY;
    if (request->run_id) inputs.facts |= facts_of_run(&state->runs, request->run_id);
    return inputs;
}
