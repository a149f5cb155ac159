/* This process takes no samples. It founds a family, which the command's interpreters join, and
 * completes the output when the command ends. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/run_summary.h"
#include "cli/sampling_flags.h"
#include "os/child.h"
#include "os/process.h"
#include "os/timer.h"
#include "profile/model.h"
#include "report/save.h"
#include "sampler/environment.h"

enum { DURATION, OUTPUT };

typedef struct job {
    inp_family family;
    const char *output; /* as the user wrote it */
    inp_path default_output;
    uint64_t duration; /* nanoseconds, or 0 */
    inp_child child;
} job;

static bool found_family(job *self, inprof_error *error) {
    inp_family *family = &self->family;
    const inp_options *options = &family->options;
    if (!inp_environment_has_shims())
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "the files that start inprof in an interpreter are missing, or their path "
                        "has a colon in it: install inprof again");
    self->default_output = inp_output_default_name();
    self->output = options->output ? options->output : self->default_output.text;
    if (!inp_timer_choose(options->timer, options->rate, options->signal, &family->plan, error) ||
        !inp_output_prepare(self->output, &family->output, error))
        return false;
    if (inp_family_plant(family, error)) return true;
    inp_output_remove_parts(&family->output);
    return false;
}

static void set_variable(const char *name, const char *value, void *unused) {
    (void)unused;
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

static bool start_command(job *self, char *const *arguments, inprof_error *error) {
    inp_environment_update(&self->family, (inp_host){.id = self->family.id}, set_variable, NULL);
    inprof_fork_intend(INPROF_FORK_TO_EXEC); /* this process may be inside another's profile */
    bool started = inp_child_start(&self->child, arguments, error);
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    return started;
}

/* False if the duration ran out first. */
static bool watch(job *self) {
    enum { CHORE_SHARE = 400 };
    uint64_t now = inp_monotonic_time(), end = self->duration ? now + self->duration : UINT64_MAX;
    for (uint64_t pause = INP_SECOND; now < end; now = inp_monotonic_time()) {
        if (inp_child_wait(&self->child, pause < end - now ? pause : end - now)) return true;
        uint64_t before = inp_thread_cpu(0);
        inp_family_tend(&self->family);
        pause = INP_SECOND + (inp_thread_cpu(0) - before) * CHORE_SHARE;
    }
    return false;
}

static void say_nothing_ran(const inp_missed *missed) {
    inp_say("%s, so no profile was written", missed->count ? "no interpreter could be sampled"
                                                           : "the command ran no Python or Ruby");
    inp_missed_say(missed);
}

static void complete_output(job *self, bool has_ended) {
    const inp_output *output = &self->family.output;
    bool is_directory = output->kind == INP_OUTPUT_DIRECTORY;
    inp_missed missed;
    inp_family_count_missed(&self->family, &missed);
    inp_family_uproot(&self->family, has_ended && is_directory);
    if (!is_directory && rmdir(output->directory) == 0) {
        say_nothing_ran(&missed);
        return;
    }

    inprof_error error;
    bool totals_only = is_directory || !inp_save_needs_samples(output->file);
    inprof_profile *profile = inp_output_load(output, self->family.id, 0, totals_only, &error);
    if (profile ? profile->stats.processes == 0 : is_directory && error.kind == INPROF_BAD_FILE) {
        inp_output_remove_parts(output);
        say_nothing_ran(&missed);
    } else if (profile) {
        inp_profile_add_missed(profile, missed.count);
        inp_output_say_warnings(profile);
        if (is_directory || inp_output_complete(output, profile))
            inp_run_summarize(profile, self->output, &missed, self->child.cpu);
    } else {
        inp_output_say_failure(output, &error);
    }
    inprof_profile_free(profile);
}

static int supervise(job *self, char *const *arguments) {
    inprof_error error;
    if (!found_family(self, &error)) return inp_cli_fail(&error);
    if (!start_command(self, arguments, &error)) {
        inp_family_uproot(&self->family, false);
        inp_output_remove_parts(&self->family.output);
        inp_child_release(&self->child);
        return inp_cli_fail(&error);
    }
    bool has_ended = watch(self);
    if (has_ended) inp_witness_end(&self->child.witness); /* it would count as a survivor */
    complete_output(self, has_ended);
    if (!has_ended) inp_say("the command goes on, and is no longer sampled");
    while (!has_ended)
        has_ended = inp_child_wait(&self->child, 3600 * INP_SECOND);
    inp_child_release(&self->child);
    return inp_child_imitate_end(&self->child);
}

static int run(const inp_call *call) {
    if (call->operand_count == 0) return inp_cli_wrong_call(call->command, "a COMMAND is needed");
    job self = {.family = {.id = inp_random(), .pid_namespace = inp_pid_namespace()}};
    const char *duration = call->values[DURATION];
    if (duration && (!inp_parse_duration(duration, &self.duration) || self.duration == 0))
        return inp_cli_wrong_call(call->command,
                                  "--duration must be like 30, 1.5s or 10m, not '%s'", duration);
    inprof_error error;
    if (!inp_sampling_flags_read(call, OUTPUT, &self.family.options, &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    inp_remember_stderr();
    int status = supervise(&self, (char *const *)call->operands);
    inprof_tags_release(self.family.options.tags);
    return status;
}

const inp_command inp_run_command = {
    .name = "run",
    .usage = "[OPTIONS] [-d SECONDS] [-o OUTPUT] -- COMMAND...",
    .summary = "Profile every Python and Ruby process that a command runs",
    .details = "  -o, --output OUTPUT    a file, whose suffix picks the format, or a directory\n"
               "  -d, --duration TIME    sample for this long; the command then goes "
               "on\n" INP_SAMPLING_DETAILS "\n"
               "An option that is not given comes from its INPROF_* variable, if that is set.\n"
               "The exit status is the command's.\n",
    .flags = {[DURATION] = {"--duration", .letter = "-d"},
              [OUTPUT] = {"--output", .letter = "-o"},
              INP_SAMPLING_FLAGS,
              {"--standby", .is_switch = true}},
    .takes_command = true,
    .run = run,
};
