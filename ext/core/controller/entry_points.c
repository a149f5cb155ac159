/* Every way into the controller: the public calls, and the callbacks of inprof's own threads. Each
 * turns its arguments into an event or a query, and knows nothing of the lock. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "base/spare_stack.h"
#include "base/text.h"
#include "controller/controller.h"
#include "controller/forking.h"
#include "controller/notifier.h"
#include "controller/queries.h"
#include "os/channel.h"
#include "os/process.h"
#include "os/signal.h"
#include "uploader/client.h"

struct inprof_run {
    uint64_t id;
};

/* These are the arguments of a call whose frames are too large for the host's stack. */
typedef struct call {
    const inprof_option *options;
    size_t count;
    const inprof_tags *tags;
    const char *child_config;
    inprof_run *run;
    inp_request *request;
    int64_t since;
    inprof_profile **profile;
    inprof_error *error;

    bool (*work)(const struct call *self);
    bool result;
} call;

static void make_call(void *data) {
    call *self = data;
    self->result = self->work(self);
}

static bool on_spare_stack(bool (*work)(const call *self), call *arguments) {
    arguments->work = work;
    inp_call_on_spare_stack(make_call, arguments);
    return arguments->result;
}

static bool went_well(inp_event_result result) {
    return result == INP_HANDLED || result == INP_IGNORED;
}

/* Handles an event that names a tree, and releases the tree's tags. */
static bool handle_with_tree(inp_request *request) {
    inp_event_result result = inp_controller_handle(request);
    inprof_tags_release(request->tree->options.tags);
    return went_well(result);
}

static bool handle_with_follow_up(const call *self) {
    inp_request request = *self->request;
    inp_follow_up work = {.since = self->since / 1000};
    request.follow_up = &work;
    bool is_handled = went_well(inp_controller_handle(&request));
    bool is_finished = inp_follow_up_finish(&work, self->profile, request.error);
    if (work.kind == INP_COMPLETE && work.departure.owns_output && work.tree.pushes)
        inp_controller_keep_push_counters(&work.departure.push_counters);
    return is_handled && is_finished;
}

/* Handles an event that may leave a follow-up, and does that. */
static bool handle_and_follow_up(inp_request request, int64_t since, inprof_profile **profile) {
    return on_spare_stack(handle_with_follow_up,
                          &(call){.request = &request, .since = since, .profile = profile});
}

static bool is_in_use(void) {
    return inp_controller_status() != INP_OFF || inp_controller_stands_by();
}

/* Handles an event of the host's life, which means nothing to a process that is not profiled. */
static void notify(inp_request request) {
    if (is_in_use()) inp_controller_handle(&request);
}

/* ---- The program's calls ---- */

static bool plan_tree(inp_tree *tree, const call *self) {
    *tree = (inp_tree){.id = inp_random(), .pid_namespace = inp_pid_namespace()};
    return inp_options_read(self->options, self->count, self->tags, &tree->options, self->error);
}

static bool start(const call *self) {
    inp_tree tree;
    inprof_error *error = self->error;
    if (!plan_tree(&tree, self)) return false;
    if (tree.options.standby && tree.options.destination.server) {
        inprof_tags_release(tree.options.tags);
        return inp_fail(error, INPROF_BAD_ARGUMENT, INP_STANDBY_CANNOT_PUSH);
    }
    inp_control_event event = tree.options.standby ? INP_EVENT_STANDBY : INP_EVENT_START;
    return handle_with_tree(&(inp_request){.event = event, .tree = &tree, .error = error});
}

bool inprof_start(const inprof_option *options, size_t count, const inprof_tags *tags,
                  inprof_error *error) {
    return on_spare_stack(
        start, &(call){.options = options, .count = count, .tags = tags, .error = error});
}

bool inprof_stop(inprof_profile **profile, inprof_error *error) {
    return handle_and_follow_up((inp_request){.event = INP_EVENT_STOP, .error = error}, 0, profile);
}

inprof_profile *inprof_snapshot(int64_t since, inprof_error *error) {
    inprof_profile *profile;
    handle_and_follow_up((inp_request){.event = INP_EVENT_SNAPSHOT, .error = error}, since,
                         &profile);
    return profile;
}

static bool begin_run(const call *self) {
    inp_tree tree;
    inprof_error *error = self->error;
    if (!plan_tree(&tree, self)) return false;
    inp_options *options = &tree.options;
    options->standby &= options->standby_is_given; /* INPROF_STANDBY is meant for start. */
    inp_open_run *run = self->run ? calloc(1, sizeof *run) : NULL;
    if (!run) {
        inprof_tags_release(options->tags);
        return inp_fail_memory(error);
    }
    run->id = self->run->id = tree.id;
    /* An output in the environment is that of the whole sampling, and not of one block. */
    run->has_output = options->output_is_given && options->output;
    inp_request request = {.event = INP_EVENT_RUN_BEGIN, .tree = &tree, .run = run, .error = error};
    bool has_begun = handle_with_tree(&request);
    if (!has_begun) inp_open_run_free(run);
    return has_begun;
}

inprof_run *inprof_run_begin(const inprof_option *options, size_t count, const inprof_tags *tags,
                             inprof_error *error) {
    inprof_run *run = malloc(sizeof *run);
    call arguments = {.options = options, .count = count, .tags = tags, .run = run, .error = error};
    if (on_spare_stack(begin_run, &arguments)) return run;
    free(run);
    return NULL;
}

bool inprof_run_will_stop(const inprof_run *run) {
    inp_request request = {.event = INP_EVENT_RUN_END, .run_id = run->id};
    return inp_decision_has(inp_controller_predict(&request), INP_DO_STOP);
}

bool inprof_run_end(inprof_run *run, inprof_profile **profile, inprof_error *error) {
    inp_request request = {.event = INP_EVENT_RUN_END,
                           .run_id = run->id,
                           .time = inp_monotonic_time(),
                           .error = error};
    free(run);
    return handle_and_follow_up(request, 0, profile);
}

bool inprof_running(void) {
    return inp_controller_status() == INP_ON;
}

bool inprof_has_native_frames(void) {
    const inp_sampler *sampler = inp_sampler_borrow();
    bool has = sampler && sampler->copy_capacity > 0;
    inp_sampler_return();
    return has;
}

bool inprof_wants_threads(void) {
    return inprof_running() || inp_controller_stands_by();
}

void inprof_stats(inprof_stat_visitor *visit, void *context) {
    inp_visit_stats(visit, context);
}

void inprof_runtime_set(const inprof_runtime *runtime) {
    inp_controller_set_runtime(runtime);
}

/* ---- Joining a tree after exec ---- */

void inprof_environment_update(inprof_variable_setter *set, void *context) {
    inp_update_child_env(set, context);
}

/* Makes the event that the environment asks for, if any. The caller releases the tree's tags. */
static bool read_environment(inp_request *request) {
    const char *text = secure_getenv(INP_CHILD_CONFIG_VARIABLE);
    inp_tree *tree = request->tree;
    tree->options.tags = NULL;
    if (!text || !inp_child_config_read(text, tree, &request->parent)) return false;
    request->event = tree->options.standby ? INP_EVENT_JOIN_STANDBY : INP_EVENT_JOIN;
    pid_t parent = request->parent.pid;
    return (tree->options.subprocesses || parent == 0 || parent == getpid()) &&
           (tree->options.standby || !inp_tree_has_stopped(tree));
}

static bool should_join(const call *unused) {
    (void)unused;
    inp_tree tree;
    inp_request request = {.tree = &tree};
    bool should =
        read_environment(&request) && inp_controller_predict(&request).actions[0] != INP_DO_NOTHING;
    inprof_tags_release(tree.options.tags);
    return should;
}

bool inprof_should_join(void) {
    return on_spare_stack(should_join, &(call){0});
}

static bool join(const call *self) {
    inp_tree tree;
    inp_request request = {.tree = &tree, .error = self->error};
    bool is_done = !read_environment(&request) || went_well(inp_controller_handle(&request));
    inprof_tags_release(tree.options.tags);
    return is_done;
}

bool inprof_join(inprof_error *error) {
    return on_spare_stack(join, &(call){.error = error});
}

/* ---- Sampling for `inprof attach` ---- */

static inp_event_result attach(const char *child_config, inp_event_result (*handle)(inp_request *),
                               inprof_error *error) {
    inp_tree tree;
    inp_request request = {.event = INP_EVENT_ATTACH, .tree = &tree, .error = error};
    bool makes_sense = inp_child_config_read(child_config, &tree, &request.parent) &&
                       tree.origin == INP_ATTACHED && tree.output.kind == INP_OUTPUT_DIRECTORY;
    if (!makes_sense)
        inp_fail(error, INPROF_BAD_ARGUMENT, "the request makes no sense to its inprof");
    inp_event_result result = makes_sense ? handle(&request) : INP_FAILED;
    inprof_tags_release(tree.options.tags);
    return result;
}

static bool attach_session(const call *self) {
    inp_remember_stderr();
    return attach(self->child_config, inp_controller_handle, self->error) == INP_HANDLED;
}

bool inprof_attach_session(const char *child_config, inprof_error *error) {
    return on_spare_stack(attach_session, &(call){.child_config = child_config, .error = error});
}

void inprof_withdraw(void) {
    inp_controller_handle(&(inp_request){.event = INP_EVENT_WITHDRAW});
    inp_debug("giving way to the inprof that the program has imported");
}

static void detach_and_tell_runtime(void) {
    notify((inp_request){.event = INP_EVENT_DETACH});
    const inprof_runtime *runtime = inp_controller_runtime();
    if (runtime->on_change && !inp_notifiers_are_stopped()) runtime->on_change();
}

static void send_notifier(void) {
    static const inp_notification message = {detach_and_tell_runtime};
    inp_notifier_send(&message);
}

static bool serve_standby_call(const char *request, char *answer) {
    inprof_error error = {.message = "it does not know that request: upgrade its inprof"};
    inp_event_result result = INP_FAILED;
    if (strcmp(request, INP_REQUEST_TO_TIDY) == 0) {
        result = inp_controller_try(&(inp_request){.event = INP_EVENT_DETACH, .error = &error});
    } else if (inp_text_starts_with(inp_text_of(request), INP_REQUEST_TO_HOST)) {
        result = attach(request + strlen(INP_REQUEST_TO_HOST), inp_controller_try, &error);
        if (result == INP_HANDLED) send_notifier();
    }
    bool is_refused = !went_well(result) && inp_controller_status() == INP_OFF;
    snprintf(answer, INP_LONGEST_ANSWER, "%s%s",
             went_well(result) ? INP_ANSWER_DONE
             : is_refused      ? INP_ANSWER_REFUSED
                               : INP_ANSWER_BUSY,
             is_refused ? error.message : "");
    return result != INP_SKIPPED;
}

/* ---- The host's life ---- */

bool inprof_park(void) {
    /* If another of the host's threads has the lock, parking ours would not leave just one. But the
     * standby thread holds it for some milliseconds as it begins to sample. */
    inp_request request = {.event = INP_EVENT_PARK};
    if (inp_controller_stands_by()) return inp_controller_handle(&request) == INP_HANDLED;
    return is_in_use() && inp_controller_try(&request) == INP_HANDLED;
}

void inprof_unpark(void) {
    inp_controller_unpark();
}

void inprof_fork_intend(inprof_fork_intent intent) {
    inp_fork_set_intent(intent);
    if (intent == INPROF_FORK_TO_SUCCEED) notify((inp_request){.event = INP_EVENT_DAEMONIZE});
}

bool inprof_fork_reset_add(void (*reset)(void)) {
    return inp_fork_add_reset(reset);
}

void inprof_before_exec(void) {
    notify((inp_request){.event = INP_EVENT_EXEC});
}

void inprof_after_failed_exec(void) {
    notify((inp_request){.event = INP_EVENT_FAILED_EXEC});
}

void inprof_before_user_change(int64_t user) {
    if (user > 0 && user < UINT32_MAX && geteuid() == 0)
        notify((inp_request){.event = INP_EVENT_USER_CHANGE, .user = (uid_t)user});
}

void inprof_give_up(const char *reason) {
    notify((inp_request){.event = INP_EVENT_FAILURE, .reason = reason});
}

void inprof_before_signal_change(int signal) {
    inp_ending_note_trap(signal);
    if (signal != inp_controller_signal()) return;
    notify((inp_request){.event = INP_EVENT_SIGNAL_CHANGE});
    if (inp_signal_is_handled_by(signal, inp_handle_signal)) inp_signal_discard_pending(signal);
}

void inprof_note_interrupt(void) {
    notify((inp_request){.event = INP_EVENT_INTERRUPT});
}

void inprof_before_teardown(void) {
    inp_notifiers_stop();
    notify((inp_request){.event = INP_EVENT_TEARDOWN});
}

static bool handle_exit(const call *self) {
    inprof_error error;
    self->request->error = &error;
    bool is_done = handle_with_follow_up(self);
    if (!is_done) inp_log("%s", error.message);
    self->request->error = NULL;
    return is_done;
}

void inprof_before_exit(bool abruptly) {
    if (!abruptly) inp_notifiers_stop();
    inp_request request = {.event = abruptly ? INP_EVENT_ABRUPT_EXIT : INP_EVENT_EXIT};
    if (is_in_use()) on_spare_stack(handle_exit, &(call){.request = &request});
}

static void at_exit(void) {
    inprof_before_exit(false);
}

static void on_thread_exit(inp_thread_exit which) {
    if (which == INP_LAST_THREAD_EXITS)
        inprof_before_teardown();
    else
        notify((inp_request){.event = INP_EVENT_MAIN_THREAD_EXIT});
}

/* The priority puts this before the constructors of a host that links inprof statically. */
__attribute__((constructor(101))) static void set_up(void) {
    inp_controller_set_up((inp_event_sources){at_exit, serve_standby_call, send_notifier});
    inp_registry_on_exit(on_thread_exit);
}
