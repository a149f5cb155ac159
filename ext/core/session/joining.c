/* Carries sampling through exec: a process hands a child config on, and the next takes it up. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "os/process.h"
#include "retention/salvage.h"
#include "session/controller.h"
#include "session/standby.h"
#include "tree/child_env.h"

void inprof_environment_update(inprof_variable_setter *set, void *context) {
    inp_tree tree;
    inp_parent host = {0};
    pthread_mutex_lock(&inp_control_lock);
    const inp_session *session = inp_current_session;
    const inp_tree *standby = inp_standby_tree();
    bool invites = session && inp_tree_follows_exec(&session->tree);
    if (invites) {
        tree = session->tree;
        host = inp_session_as_parent(session);
    } else if (standby && (standby->options.subprocesses || standby->was_joined)) {
        invites = true;
        tree = *standby;
        host = (inp_parent){.id = tree.id, .pid = getpid()};
    }
    if (invites) inprof_tags_retain(tree.options.tags);
    pthread_mutex_unlock(&inp_control_lock);
    inp_child_env_update(invites ? &tree : NULL, host, set, context);
    if (invites) inprof_tags_release(tree.options.tags);
}

/* Under the lock. */
static bool is_invited(inp_tree *tree, inp_parent *host) {
    const char *text = secure_getenv(INP_CHILD_CONFIG_VARIABLE);
    const inp_session *current = inp_current_session;
    tree->options.tags = NULL;
    return text && inp_child_config_read(text, tree, host) &&
           (!current ||
            (current->is_inherited && !current->owns_output && current->tree.id != tree->id)) &&
           (tree->options.subprocesses || host->pid == 0 || host->pid == getpid()) &&
           (tree->options.standby ? !current && !inp_standby_tree() : !inp_tree_has_stopped(tree));
}

bool inprof_should_join(void) {
    inp_tree tree;
    inp_parent host;
    pthread_mutex_lock(&inp_control_lock);
    bool invited = is_invited(&tree, &host);
    pthread_mutex_unlock(&inp_control_lock);
    inprof_tags_release(tree.options.tags);
    return invited;
}

static bool join(inp_tree *tree, inp_parent host, inprof_error *error) {
    if (tree->options.standby) return inp_standby_begin(tree, error);
    bool is_foreign = tree->pid_namespace != inp_pid_namespace();
    bool replaces_host = host.pid == getpid() && !is_foreign;
    inp_remember_stderr();
    if (!inp_tree_join(tree)) {
        inprof_tags_release(tree->options.tags);
        return true;
    }
    inp_control_leave_inherited();
    if (replaces_host) inp_live_salvage(tree->output.directory, tree->id, host.pid);
    if (inp_control_open(tree,
                         &(inp_birth){.parent_id = host.id,
                                      .parent_pid = getppid(),
                                      .owns_output = replaces_host && host.owns_output,
                                      .is_inherited = true,
                                      .pid_is_foreign = is_foreign},
                         error))
        return true;
    inp_membership_leave(&tree->membership);
    return false;
}

bool inprof_join(inprof_error *error) {
    inp_tree tree;
    inp_parent host;
    pthread_mutex_lock(&inp_control_lock);
    bool invited = is_invited(&tree, &host), joined = invited && join(&tree, host, error);
    pthread_mutex_unlock(&inp_control_lock);
    if (!joined) inprof_tags_release(tree.options.tags);
    return joined || !invited;
}
