#include "controller/queries.h"

#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/spare_stack.h"
#include "controller/controller.h"
#include "tree/child_env.h"
#include "uploader/client.h"

static inp_session *session_in_tree(const inp_control_state *state) {
    return state->status == INP_FINISHING ? NULL : state->session;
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

typedef struct env_changes {
    inp_buffer text; /* Each change is a name, a NUL, then "=" and a value unless it is removed, and
                        a NUL. */
    bool has_tree;
} env_changes;

static void note_change(const char *name, const char *value, void *text) {
    inp_buffer_printf(text, "%s%c%s%s%c", name, '\0', value ? "=" : "", value ? value : "", '\0');
}

static void list_changes(void *data) {
    env_changes *changes = data;
    child_config copy = {0};
    inp_controller_inspect(copy_child_config, &copy);
    changes->has_tree = copy.exists;
    inp_child_env_change(copy.exists ? &copy.tree : NULL, copy.parent, note_change, &changes->text);
    inprof_tags_release(copy.tree.options.tags);
}

static void hook_execs(void *unused) {
    (void)unused;
    inp_child_env_hook_execs();
}

/* `set` calls the interpreter, so it must run on the host's stack. */
void inp_update_child_env(inprof_variable_setter *set, void *context) {
    env_changes changes = {0};
    inp_call_on_spare_stack(list_changes, &changes);
    for (size_t at = 0; at < changes.text.size;) {
        const char *name = changes.text.data + at, *rest = name + strlen(name) + 1;
        set(name, *rest ? rest + 1 : NULL, context);
        at += strlen(name) + strlen(rest) + 2;
    }
    inp_buffer_free(&changes.text);
    if (changes.has_tree) inp_call_on_spare_stack(hook_execs, NULL);
}
