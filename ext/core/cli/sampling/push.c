#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/sampling/flags.h"
#include "os/capture/system.h"
#include "os/thread.h"
#include "push/follow/follower.h"
#include "push/http/http.h"
#include "push/registry/registry.h"
#include "push/send/replay.h"
#include "recording/file_names.h"

enum { FOLLOW, LEDGER, SERVER };

#define TIME_TO_FINISH (2 * INP_SECOND)

typedef struct pusher {
    inp_sender sender;
    sigset_t
        endings; /* These signals are blocked, so that a request that is under way can finish. */
} pusher;

static void pause_for(void *context, uint64_t timeout) {
    pusher *self = context;
    struct timespec wait = inp_timespec(timeout);
    if (sigtimedwait(&self->endings, NULL, &wait) > 0)
        inp_sender_set_deadline(&self->sender, self->sender.timing.finish);
}

static bool add_checkpoint_for(const char *path, inp_sender *sender,
                               const inp_destination *destination, inprof_error *error) {
    char directory[PATH_MAX] = ".";
    struct stat status = {.st_mode = S_IFREG}; /* A missing file's parts lie beside it. */
    stat(path, &status);
    const char *slash = strrchr(path, '/');
    if (S_ISDIR(status.st_mode))
        snprintf(directory, sizeof directory, "%s", path);
    else if (S_ISREG(status.st_mode) && slash && !inp_text_starts_with(inp_text_of(path), "/dev/"))
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path) + 1, path);
    inprof_error cause;
    return inp_sender_add_checkpoint(sender, directory, destination, &cause) ||
           inp_fail(error, cause.kind, "%.900s. Name another place with --ledger", cause.message);
}

/* A file that a pusher has left its unsent windows in needs neither a profile nor a checkpoint. */
static bool names_backlogs(const inp_call *call) {
    for (size_t i = 0; i < call->operand_count; i++)
        if (!inp_text_ends_with(inp_text_of(call->operands[i]), INP_BACKLOG_SUFFIX)) return false;
    return call->operand_count > 0;
}

/* A backlog is removed once it has no window, so a file that only has a backlog's name must be
 * refused. */
static bool open_backlog(inp_backlog *backlog, const char *path, inprof_error *error) {
    inp_backlog_file *file = inp_backlog_files_adopt(&backlog->files, path);
    if (!file)
        return errno == EAGAIN
                   ? inp_fail(error, INPROF_BAD_FILE, "another inprof is pushing %s", path)
                   : inp_fail_errno(error, "cannot open %s", path);
    inp_queued_window first = {0};
    bool has_any = inp_queued_window_find(file->fd, 0, &first);
    free(first.requests);
    if (has_any && first.format == backlog->format) return true;
    inp_backlog_files_close(&backlog->files, file, false);
    return has_any
               ? inp_fail(error, INPROF_BAD_FILE, "the windows in %s are of another protocol", path)
               : inp_fail(error, INPROF_BAD_FILE, "%s has no unsent windows", path);
}

static bool send_backlogs(const inp_call *call, inp_sender *sender, inprof_error *error) {
    for (size_t i = 0; i < call->operand_count; i++)
        if (!open_backlog(&sender->backlog, call->operands[i], error)) return false;
    inp_sender_adopt(sender);
    inp_sender_finish(sender, 0);
    return true;
}

static bool open_sender(const inp_call *call, const inp_destination *destination,
                        inp_sender *sender, inprof_error *error) {
    if (!inp_http_open(sender->exporter, destination, sender->timing.answer, &sender->transport,
                       error) ||
        !inp_sender_open(sender, destination, error))
        return false;
    if (names_backlogs(call)) return true;
    if (call->values[LEDGER])
        return inp_sender_add_checkpoint(sender, call->values[LEDGER], destination, error);
    for (size_t i = 0; i < call->operand_count; i++)
        if (!add_checkpoint_for(call->operands[i], sender, destination, error)) return false;
    return true;
}

static bool follow(const char *directory, inp_sender *sender, inprof_error *error) {
    inp_follower follower = {sender, .directory_scan = {.directory = directory},
                             .reads_live_files = true};
    bool good = true, is_last = false;
    for (uint64_t next = inp_push_now(&sender->clock); good && !is_last;) {
        inp_sender_wait(sender, next);
        next = inp_push_now(&sender->clock) + sender->timing.window;
        is_last = sender->deadline != 0;
        good =
            inp_follower_catch_up(&follower) || inp_fail_errno(error, "cannot read %s", directory);
    }
    inp_follower_free(&follower);
    return good;
}

static bool replay(inprof_profile *profile, inp_sender *sender, inprof_error *error) {
    inp_replay_omissions omitted = {0};
    if (!inp_replay(profile, sender, &omitted, error)) return false;
    if (omitted.adopted)
        inp_log("took over %" PRIu64 " window%s that an earlier pusher could not send",
                omitted.adopted, omitted.adopted == 1 ? "" : "s");
    else if (omitted.samples)
        inp_log("left out %" PRIu64 " samples that had been pushed before", omitted.samples);
    if (omitted.processes)
        inp_log("left out %" PRIu64 " processes that another inprof is pushing", omitted.processes);
    return true;
}

/* Without a profile, it sends the backlogs that are named, or follows the directory. */
static int push(const inp_call *call, const inp_destination *destination, inprof_profile *profile) {
    pusher self = {.sender = {inp_push_system_clock(pause_for, &self),
                              inp_push_timing_read(TIME_TO_FINISH),
                              .exporter = inp_exporter_find(NULL),
                              .is_continuous = !profile && !names_backlogs(call)}};
    inp_sender *sender = &self.sender;
    sigset_t mask;
    sigemptyset(&self.endings);
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < INP_LENGTH(signals); i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&self.endings, signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &self.endings, &mask);
    void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    inprof_error error;
    bool is_open = open_sender(call, destination, sender, &error);
    bool good = is_open && (profile                 ? replay(profile, sender, &error)
                            : sender->is_continuous ? follow(call->operands[0], sender, &error)
                                                    : send_backlogs(call, sender, &error));
    if (is_open) inp_sender_log_counters(sender);
    if (good && sender->pending.windows[INP_PUSH_UNSENT])
        inp_log("the same command, run again, sends only what is missing");
    int status = !good                             ? inp_cli_fail(&error)
                 : inp_sender_has_lost_any(sender) ? INP_EXIT_FAILURE
                                                   : INP_EXIT_SUCCESS;
    inp_sender_close(sender);
    signal(SIGPIPE, on_broken_pipe);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}

static int run(const inp_call *call) {
    inp_options options;
    inprof_error error;
    if (!inp_sampling_flags_read(call, SERVER, &options, &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    inprof_tags_release(options.tags);
    if (!options.destination.server)
        return inp_cli_wrong_call(call->command, "--server URL is needed");
    inp_remember_stderr();
    if (call->values[FOLLOW] && strcmp(call->values[FOLLOW], "true") == 0) {
        struct stat status;
        if (call->operand_count != 1 || call->filter_count ||
            stat(call->operands[0], &status) != 0 || !S_ISDIR(status.st_mode))
            return inp_cli_wrong_call(call->command,
                                      "--follow takes one directory that exists, and no filters");
        return push(call, &options.destination, NULL);
    }
    if (names_backlogs(call))
        return call->filter_count
                   ? inp_cli_wrong_call(call->command, "unsent windows cannot be filtered")
                   : push(call, &options.destination, NULL);
    inprof_profile *profile;
    int status =
        inp_input_load(call, call->operands, call->operand_count, INP_DETAIL_SAMPLES, &profile);
    if (profile) status = push(call, &options.destination, profile);
    inprof_profile_free(profile);
    return status;
}

const inp_command inp_push_command = {
    .name = "push",
    .usage = "PROFILE... [FILTERS] [--follow] --server URL --service NAME",
    .summary = "Send profiles to a Pyroscope server, and none of them twice",
    .details = INP_PUSH_DETAILS
    "  -f, --follow           go on sending what is recorded in one directory\n"
    "  --ledger DIRECTORY     where to note what has been sent; beside the profiles\n"
    "                         by default\n"
    "\nA PROFILE may also be an .unsent file that an earlier push has left.\n"
    "An option that is not given comes from its INPROF_* variable, if that is set.\n",
    .flags = {[FOLLOW] = {"--follow", .letter = "-f", .is_switch = true},
              [LEDGER] = {.name = "--ledger"},
              INP_PUSH_FLAGS},
    .takes_filters = true,
    .run = run,
};
