/* This process takes no samples. It creates a process tree, which the command's interpreters join,
 * and completes the output when the command ends. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "cli/command.h"
#include "cli/sampling/flags.h"
#include "cli/sampling/preloading.h"
#include "cli/sampling/run_end.h"
#include "cli/save_flags.h"
#include "collectors/blocked_stack.h"
#include "os/process.h"
#include "retention/retention.h"
#include "session/completion.h"
#include "subprocess/foreground.h"
#include "terminal/progress.h"
#include "timers/timer.h"
#include "tree/child_env.h"
#include "tree/unsampled.h"
#include "uploader/client.h"

enum { DURATION, PRELOAD, OUTPUT };

/* After this long, a frozen program should have unpacked itself and begun. */
#define PATIENCE (5 * INP_SECOND)

typedef struct job {
    inp_tree tree;
    const char *output; /* This is as the user wrote it, or NULL if the run only pushes. */
    inp_path default_output;
    inp_packed_options saving;
    uint64_t duration; /* This is in nanoseconds, or 0 for no limit. */
    inp_program program;
    inp_foreground child;
    bool has_warned;
} job;

static bool has_shims(inprof_error *error) {
    return inp_child_env_has_shims() ||
           inp_fail(error, INPROF_UNSUPPORTED,
                    "the files that start inprof in an interpreter are missing, or their path "
                    "has a colon in it: install inprof again");
}

static bool create_tree(job *self, inprof_error *error) {
    inp_tree *tree = &self->tree;
    const inp_options *options = &tree->options;
    self->default_output = inp_output_default_name();
    self->output = options->output || options->destination.server ? options->output
                                                                  : self->default_output.text;
    if ((inp_mode_set_has(options->modes, INPROF_MODE_WALL) &&
         !inp_blocked_stack_check_clock(error)) ||
        !inp_timer_choose(options->timer, options->rate, options->signal, &tree->plan, error) ||
        !inp_output_prepare(self->output, &tree->output, error))
        return false;
    tree->output.saving = self->saving;
    if (*self->saving.text && tree->output.kind != INP_OUTPUT_FILE)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "--no-source and --drop-tag need an output that is a file");
    if (inp_tree_create(tree, error) && inp_uploader_client_begin(tree, 0, error)) return true;
    inp_abandon(tree);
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
    inp_child_env_update(&self->tree, (inp_parent){.id = self->tree.id}, set_variable, NULL);
    inprof_fork_intend(INPROF_FORK_TO_EXEC); /* This process may itself be profiled. */
    bool started = inp_foreground_start(&self->child, arguments, error);
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    return started;
}

/* Nobody should wait to the end to learn that nothing was sampled. */
static void warn_if_nothing_sampled(job *self, uint64_t elapsed, inp_progress *bar) {
    if (self->has_warned || inp_output_has_recording(&self->tree.output)) return;
    inp_unsampled missed;
    inp_tree_count_unsampled(&self->tree, &missed);
    self->has_warned = missed.count > 0 || (self->program.is_frozen && elapsed > PATIENCE);
    if (!self->has_warned) return;
    inp_progress_erase(bar);
    inp_log("nothing is being sampled so far: %s",
            missed.count ? missed.first_reason : "no Python has begun in the command");
}

/* Returns false if the duration ran out first. */
static bool wait_for_command(job *self) {
    enum { COST_FACTOR = 400 };
    inp_progress bar = inp_progress_begin();
    uint64_t start = inp_monotonic_time(), end = self->duration ? self->duration : UINT64_MAX;
    uint64_t next_maintenance = INP_SECOND * 7 / 10;
    bool has_ended = false;
    for (uint64_t now = 0; now < end && !has_ended; now = inp_monotonic_time() - start) {
        if (now >= next_maintenance) {
            uint64_t before = inp_thread_cpu(0);
            inp_tree_restore(&self->tree);
            inp_retention_run(&self->tree);
            warn_if_nothing_sampled(self, now, &bar);
            next_maintenance = now + INP_SECOND + (inp_thread_cpu(0) - before) * COST_FACTOR;
        }
        uint64_t until = next_maintenance < end ? next_maintenance : end;
        if (self->duration && bar.is_wanted) {
            inp_progress_show_time(&bar, now, end);
            if (until > now + INP_SECOND / 4) until = now + INP_SECOND / 4;
        }
        has_ended = inp_foreground_wait(&self->child, until - now);
    }
    inp_progress_erase(&bar);
    return has_ended;
}

static int supervise(job *self, char *const *arguments) {
    inprof_error error;
    if (!create_tree(self, &error)) return inp_cli_fail(&error);
    if (!start_command(self, arguments, &error)) {
        inp_abandon(&self->tree);
        inp_foreground_release(&self->child);
        return inp_cli_fail(&error);
    }
    bool has_ended = wait_for_command(self);
    if (has_ended)
        inp_group_signal_probe_end(
            &self->child.group_signal_probe); /* It would count as a survivor. */
    inp_run_end(&self->tree, self->output, has_ended, &self->child);
    if (!has_ended) inp_log("the command goes on, and is no longer sampled");
    while (!has_ended)
        has_ended = inp_foreground_wait(&self->child, 3600 * INP_SECOND);
    inp_foreground_release(&self->child);
    return inp_foreground_imitate_end(&self->child);
}

/* With nothing to write at the end, the command can have this very pid. */
static int exec_command(inp_tree *tree, char *const *arguments) {
    snprintf(tree->output.directory, sizeof tree->output.directory, "/");
    inp_child_env_update(tree, (inp_parent){.id = tree->id}, set_variable, NULL);
    execvp(arguments[0], arguments);
    inprof_error error;
    inp_fail_errno(&error, "cannot run %s", arguments[0]);
    return inp_cli_fail(&error);
}

static int run(const inp_call *call) {
    if (call->operand_count == 0) return inp_cli_wrong_call(call->command, "a COMMAND is needed");
    job self = {.tree = {.id = inp_random(), .pid_namespace = inp_pid_namespace()}};
    const char *duration = call->values[DURATION];
    inprof_error error;
    if (!inp_duration_flag_read(duration, &self.duration, &error) ||
        !inp_save_options_pack(call->save_options, call->save_option_count, &self.saving, &error) ||
        !inp_sampling_flags_read(call, OUTPUT, &self.tree.options, &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    inp_remember_stderr();
    char *const *arguments = (char *const *)call->operands;
    int status;
    if (self.tree.options.standby && (duration || call->values[OUTPUT]))
        status = inp_cli_wrong_call(call->command,
                                    "--standby takes no -d or -o: give those to `inprof attach`");
    else if (self.tree.options.standby && self.tree.options.destination.server)
        status = inp_cli_wrong_call(call->command, INP_STANDBY_CANNOT_PUSH);
    else if (call->save_option_count &&
             (self.tree.options.standby || self.tree.options.destination.server))
        status = inp_cli_wrong_call(call->command, "--%s is for a file, not for %s",
                                    call->save_options->name,
                                    self.tree.options.standby ? "--standby" : "a server");
    else if (!has_shims(&error) ||
             !inp_preload_for(arguments[0], call->values[PRELOAD], &self.program, &error))
        status = inp_cli_fail(&error);
    else
        status = self.tree.options.standby ? exec_command(&self.tree, arguments)
                                           : supervise(&self, arguments);
    inprof_tags_release(self.tree.options.tags);
    return status;
}

const inp_command inp_run_command = {
    .name = "run",
    .usage = "[OPTIONS] [-d SECONDS] [-o OUTPUT] -- COMMAND...",
    .summary = "Profile every Python and Ruby process that a command runs",
    .details = "  -o, --output OUTPUT    a file, whose suffix picks the format, or a directory\n"
               "  -d, --duration TIME    sample for this long; the command then goes "
               "on\n" INP_SAMPLING_DETAILS INP_SAVE_DETAILS("  ") INP_PUSH_DETAILS
    "  --standby              take no samples until `inprof attach` asks\n"
    "  --preload              sample Pythons that lack inprof, even if COMMAND is\n"
    "                         itself Python or Ruby\n"
    "  --no-preload           load nothing through LD_PRELOAD, and so miss frozen and\n"
    "                         embedded Pythons\n"
    "\n"
    "An option that is not given comes from its INPROF_* variable, if that is set.\n"
    "The exit status is the command's.\n",
    .flags = {[DURATION] = {"--duration", .letter = "-d"},
              [PRELOAD] = {"--preload", .is_switch = true},
              [OUTPUT] = {"--output", .letter = "-o"},
              INP_SAMPLING_FLAGS,
              INP_PUSH_FLAGS,
              {"--standby", .is_switch = true}},
    .takes_command = true,
    .takes_save_flags = true,
    .run = run,
};
