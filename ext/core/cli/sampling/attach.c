/* Samples a running process for a while. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "attach/attachment.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/sampling/flags.h"
#include "cli/sampling/run_summary.h"
#include "cli/save_flags.h"
#include "export/save.h"
#include "os/signal.h"
#include "os/thread.h"
#include "profile/model.h"
#include "terminal/progress.h"
#include "tree/unsampled.h"

enum { DURATION, OUTPUT };

#define LONGEST_PAUSE (100 * INP_MILLISECOND)

/* Samples until the duration is over, the process has ended, or one of `endings` comes. */
static void sample(inp_attachment *attachment, uint64_t duration, const sigset_t *endings) {
    inp_progress bar = inp_progress_begin();
    if (!duration && bar.is_wanted) inp_log("sampling until Ctrl-C");
    for (uint64_t start = inp_monotonic_time(); inp_attachment_update(attachment);) {
        uint64_t done = inp_monotonic_time() - start,
                 left = duration ? duration - done : UINT64_MAX;
        if (duration && done >= duration) break;
        if (duration) inp_progress_show_time(&bar, done, duration);
        struct timespec pause = inp_timespec(left < LONGEST_PAUSE ? left : LONGEST_PAUSE);
        if (sigtimedwait(endings, NULL, &pause) > 0) break;
    }
    inp_progress_erase(&bar);
}

static bool save(const inp_call *call, inp_attachment *attachment, const inp_output *output,
                 const char *spelled, inprof_error *error) {
    inp_unsampled missed;
    inp_attachment_stop(attachment, &missed);
    inp_path file;
    snprintf(file.text, sizeof file.text, "%.*s/%.64s", INP_LONGEST_DIRECTORY, output->file,
             inp_output_default_name().text);
    const char *path = output->kind == INP_OUTPUT_DIRECTORY ? file.text : output->file;
    inprof_profile *profile =
        inp_attachment_read(attachment, 0, !inp_save_needs_samples(path), error);
    if (!profile) {
        inp_unsampled_log(&missed);
        return false;
    }
    if (profile->processes.size) inp_profile_add_missed(profile, missed.count);
    for (size_t i = 0; inprof_profile_warning(profile, i); i++)
        inp_log("warning: %s", inprof_profile_warning(profile, i));
    bool is_saved = inp_save_as_called(call, profile, path, error);
    if (!is_saved) { /* The samples are saved elsewhere, so that they are not lost. */
        inp_log("%s", error->message);
        file = inp_output_default_name();
        inprof_profile_free(profile);
        profile = inp_attachment_read(attachment, 0, false, error);
        mode_t mask = umask(077); /* The output that failed may have been private. */
        is_saved = profile && inp_save_as_called(call, profile, spelled = file.text, error);
        umask(mask);
    }
    if (is_saved) inp_run_summarize(profile, spelled, &missed, 0);
    inprof_profile_free(profile);
    return is_saved;
}

static bool attach(const inp_call *call, pid_t pid, const inp_options *options, uint64_t duration,
                   inprof_error *error) {
    inp_path name = inp_output_default_name();
    const char *spelled = options->output ? options->output : name.text;
    inp_output output;
    if (!inp_output_prepare(spelled, &output, error)) return false;
    inp_output_remove_parts(&output);

    sigset_t endings, mask;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, &mask);
    inp_attachment *attachment = inp_attachment_begin(pid, options, error);
    if (attachment) sample(attachment, duration, &endings);
    bool is_saved = attachment && save(call, attachment, &output, spelled, error);
    inp_attachment_free(attachment);
    inp_signal_restore(&mask);
    return is_saved;
}

static int run(const inp_call *call) {
    uint32_t pid;
    uint64_t duration;
    if (call->operand_count != 1 || !inp_parse_count(call->operands[0], &pid) || pid == 0 ||
        pid > INT32_MAX)
        return inp_cli_wrong_call(call->command, "one PID is needed");
    inp_options options;
    inprof_error error;
    if (!inp_duration_flag_read(call->values[DURATION], &duration, &error) ||
        !inp_sampling_flags_read(call, OUTPUT, &options, &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    bool is_saved = attach(call, (pid_t)pid, &options, duration, &error);
    inprof_tags_release(options.tags);
    return is_saved ? INP_EXIT_SUCCESS : inp_cli_fail(&error);
}

const inp_command inp_attach_command = {
    .name = "attach",
    .usage = "PID [OPTIONS] [-d SECONDS] [-o OUTPUT]",
    .summary = "Profile a running process and its children",
    .details = "  -o, --output OUTPUT    a file, whose suffix picks the format, or a directory\n"
               "  -d, --duration TIME    sample for this long; otherwise until "
               "Ctrl-C\n" INP_SAMPLING_DETAILS
               "\n" INP_SAVE_DETAILS("  ") "\n"
                                           "Python 3.14 and later need only have inprof installed. "
                                           "Other Pythons, and Ruby,\n"
                                           "have to stand by: see `inprof run --standby`. A "
                                           "process that is sampling already\n"
                                           "is only read.\n",
    .flags = {[DURATION] = {"--duration", .letter = "-d"},
              [OUTPUT] = {"--output", .letter = "-o"},
              INP_SAMPLING_FLAGS},
    .takes_save_flags = true,
    .run = run,
};
