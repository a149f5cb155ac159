#include "session/attached.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "os/process.h"
#include "os/signal.h"
#include "os/thread.h"
#include "session/controller.h"
#include "session/standby.h"

static _Atomic int messengers;
static atomic_bool runtime_is_going;

static void *tell(void *unused) {
    pthread_detach(pthread_self());
    prctl(PR_SET_NAME, "inprof");
    if (inp_control_lock_session(100 * INP_MILLISECOND)) {
        inp_attached_tidy();
        pthread_mutex_unlock(&inp_control_lock);
    }
    if (!runtime_is_going && inp_control_runtime()->on_change) inp_control_runtime()->on_change();
    messengers--;
    return unused;
}

void inp_attached_tell_runtime(void) {
    if (runtime_is_going) return;
    pthread_t thread;
    messengers++;
    if (!inp_thread_spawn(&thread, tell, NULL)) messengers--;
}

static bool all_have_told(void *unused) {
    (void)unused;
    return messengers == 0;
}

void inp_attached_stop_telling(void) {
    runtime_is_going = true;
    inp_wait_until(all_have_told, NULL, 200 * INP_MILLISECOND);
}

void inp_attached_forget_in_child(void) {
    messengers = 0;
    runtime_is_going = false;
}

/* The process knows best which signal is free, and what its own tags are. */
static void take_defaults(inp_options *options, const inp_tree *standby) {
    options->standby = false;
    if (!standby) return;
    if (options->signal == inp_default_options.signal) options->signal = standby->options.signal;
    if (options->timer == INP_TIMER_AUTO) options->timer = standby->options.timer;
    inprof_tags *asked = options->tags;
    if (!asked)
        options->tags = inprof_tags_retain(standby->options.tags);
    else if (inprof_tags_enter(standby->options.tags, asked, &options->tags))
        inprof_tags_release(asked);
    else
        options->tags = asked;
}

bool inp_attached_begin(const char *child_config, inprof_error *error) {
    inp_tree tree;
    inp_parent host;
    bool is_good = inp_child_config_read(child_config, &tree, &host) && tree.is_attached &&
                   tree.output.kind == INP_OUTPUT_DIRECTORY;
    take_defaults(&tree.options, inp_standby_tree());
    if (!is_good)
        inp_fail(error, INPROF_BAD_ARGUMENT, "the request makes no sense to its inprof");
    else if (inp_tree_has_stopped(&tree))
        inp_fail(error, INPROF_SYSTEM, "it cannot reach %s", tree.output.directory);
    else if (inp_control_open(
                 &tree,
                 &(inp_birth){.parent_id = host.id, .parent_pid = getppid(), .is_inherited = true},
                 error))
        return true;
    inprof_tags_release(tree.options.tags);
    return false;
}

void inp_attached_tidy(void) {
    const inp_session *session = inp_current_session;
    if (session && session->tree.is_attached &&
        (session->phase != INP_SAMPLING || inp_tree_has_stopped(&session->tree)))
        inp_control_end_own_part(INP_SECOND);
}

bool inprof_attach_session(const char *child_config, inprof_error *error) {
    pthread_mutex_lock(&inp_control_lock);
    inp_remember_stderr();
    inp_attached_tidy();
    bool is_hosting = inp_current_session
                          ? inp_fail(error, INPROF_BAD_STATE, "it has begun to sample by itself")
                          : inp_attached_begin(child_config, error);
    pthread_mutex_unlock(&inp_control_lock);
    return is_hosting;
}

bool inprof_wants_threads(void) {
    return inp_registry_is_open();
}

void inprof_withdraw(void) {
    pthread_mutex_lock(&inp_control_lock);
    inp_standby_end();
    inp_control_end_own_part(UINT64_MAX);
    for (int signal = 1; signal < NSIG; signal++) {
        if (!inp_signal_is_handled_by(signal, inp_handle_signal)) continue;
        inp_signal_discard_pending(signal);
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    pthread_mutex_unlock(&inp_control_lock);
    inp_debug("giving way to the inprof that the program has imported");
}
