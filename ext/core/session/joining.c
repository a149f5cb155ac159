/* Carries sampling through exec: a process hands an invitation on, and the next takes it up. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "os/process.h"
#include "retention/salvage.h"
#include "session/controller.h"
#include "session/standby.h"
#include "tree/child_env.h"

void inprof_environment_update(inprof_variable_setter *set, void *context) {
    inp_family family;
    inp_host host = {0};
    pthread_mutex_lock(&inp_control_lock);
    const inp_session *session = inp_current_session;
    const inp_family *standby = inp_standby_family();
    bool invites = session && inp_family_invites(&session->family);
    if (invites) {
        family = session->family;
        host = inp_session_as_host(session);
    } else if (standby && (standby->options.subprocesses || standby->was_joined)) {
        invites = true;
        family = *standby;
        host = (inp_host){.id = family.id, .pid = getpid()};
    }
    if (invites) inprof_tags_retain(family.options.tags);
    pthread_mutex_unlock(&inp_control_lock);
    inp_environment_update(invites ? &family : NULL, host, set, context);
    if (invites) inprof_tags_release(family.options.tags);
}

/* Under the lock. */
static bool is_invited(inp_family *family, inp_host *host) {
    const char *text = secure_getenv(INP_INVITATION_VARIABLE);
    const inp_session *current = inp_current_session;
    family->options.tags = NULL;
    return text && inp_invitation_read(text, family, host) &&
           (!current ||
            (current->is_inherited && !current->owns_output && current->family.id != family->id)) &&
           (family->options.subprocesses || host->pid == 0 || host->pid == getpid()) &&
           (family->options.standby ? !current && !inp_standby_family()
                                    : !inp_family_has_stopped(family));
}

bool inprof_is_invited(void) {
    inp_family family;
    inp_host host;
    pthread_mutex_lock(&inp_control_lock);
    bool invited = is_invited(&family, &host);
    pthread_mutex_unlock(&inp_control_lock);
    inprof_tags_release(family.options.tags);
    return invited;
}

static bool join(inp_family *family, inp_host host, inprof_error *error) {
    if (family->options.standby) return inp_standby_begin(family, error);
    bool is_foreign = family->pid_namespace != inp_pid_namespace();
    bool replaces_host = host.pid == getpid() && !is_foreign;
    inp_remember_stderr();
    if (!inp_family_join(family)) {
        inprof_tags_release(family->options.tags);
        return true;
    }
    inp_control_leave_inherited();
    if (replaces_host) inp_live_salvage(family->output.directory, family->id, host.pid);
    if (inp_control_open(family,
                         &(inp_birth){.parent_id = host.id,
                                      .parent_pid = getppid(),
                                      .owns_output = replaces_host && host.owns_output,
                                      .is_inherited = true,
                                      .pid_is_foreign = is_foreign},
                         error))
        return true;
    inp_membership_leave(&family->membership);
    return false;
}

bool inprof_join(inprof_error *error) {
    inp_family family;
    inp_host host;
    pthread_mutex_lock(&inp_control_lock);
    bool invited = is_invited(&family, &host), joined = invited && join(&family, host, error);
    pthread_mutex_unlock(&inp_control_lock);
    if (!joined) inprof_tags_release(family.options.tags);
    return joined || !invited;
}
