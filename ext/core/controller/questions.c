#include "controller/questions.h"

#include <unistd.h>

#include "controller/controller.h"
#include "tree/child_env.h"
#include "uploader/client.h"

static inp_session *session_in_tree(const inp_control_state *state) {
    return state->status == INP_DRAINING ? NULL : state->session;
}

static void copy_stats(const inp_control_state *state, void *context) {
    inp_last_stats *copy = context;
    inp_session *session = session_in_tree(state);
    *copy = state->last;
    if (!session) return;
    inp_session_stats(session, &copy->stats);
    if (copy->stats.error) copy->error = session->error;
    copy->has_pushed = session->tree.pushes;
    if (copy->has_pushed) copy->push_counters = inp_uploader_client_counters(&session->tree);
}

void inp_visit_stats(inprof_stat_visitor *visit, void *context) {
    inp_last_stats copy = {0};
    inp_controller_inspect(copy_stats, &copy);
    if (copy.stats.error) copy.stats.error = copy.error.message;
    inp_stats_visit(&copy.stats, visit, context);
    if (copy.has_pushed) inp_push_counters_visit(&copy.push_counters, visit, context);
}

typedef struct child_config {
    bool exists;
    inp_tree tree;
    inp_parent parent;
} child_config;

static void copy_child_config(const inp_control_state *state, void *context) {
    child_config *copy = context;
    const inp_session *session = session_in_tree(state);
    const inp_tree *standby = state->standby.is_on ? &state->standby.tree : NULL;
    if (session && inp_tree_follows_exec(&session->tree)) {
        copy->tree = session->tree;
        copy->parent = inp_session_as_parent(session);
    } else if (standby && (standby->options.subprocesses || standby->origin == INP_EXECED)) {
        copy->tree = *standby;
        copy->parent = (inp_parent){.id = standby->id, .pid = getpid()};
    } else {
        return;
    }
    copy->exists = true;
    inprof_tags_retain(copy->tree.options.tags);
}

void inp_update_child_env(inprof_variable_setter *set, void *context) {
    child_config copy = {0};
    inp_controller_inspect(copy_child_config, &copy);
    inp_child_env_update(copy.exists ? &copy.tree : NULL, copy.parent, set, context);
    inprof_tags_release(copy.tree.options.tags);
}
