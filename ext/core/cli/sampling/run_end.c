#include "cli/sampling/run_end.h"

#include "base/log.h"
#include "cli/sampling/run_summary.h"
#include "cli/sampling/run_watcher.h"
#include "os/thread.h"
#include "output/parts.h"
#include "profile/model.h"
#include "retention/retention.h"
#include "session/completion.h"
#include "tree/members.h"
#include "tree/unsampled.h"

/* Workers that end with their parent do so within this time, and are not reported. */
#define PATIENCE (300 * INP_MILLISECOND)

enum { MOST_NAMED = 3 };

typedef struct ending {
    inp_departure departure;
    inprof_profile *profile; /* It is NULL if that could not be read or saved. */
    inp_ending cause;        /* of the end, where the processes may not have known it */
    bool has_failed;
    pid_t watcher;
} ending;

static inp_final_facts facts_of(const ending *self) {
    inp_final_facts facts = inp_departure_facts(&self->departure);
    if (!inp_parts_are_shared(&self->departure.tree->output)) facts.ending = self->cause;
    return facts;
}

static bool load(ending *self, uint64_t root, bool totals_only) {
    const inp_output *output = &self->departure.tree->output;
    inprof_error error;
    inprof_profile_free(self->profile);
    self->profile = inp_output_load(output, root, totals_only, &error);
    self->has_failed = !self->profile;
    inp_final_facts facts = facts_of(self);
    if (self->profile)
        inp_final_facts_apply(&facts, self->profile);
    else
        inp_output_log_failure(output, &error);
    return !self->has_failed;
}

/* The summary needs the profile even if the file does not. */
static bool save(void *context) {
    ending *self = context;
    const inp_output *output = &self->departure.tree->output;
    if (output->kind == INP_OUTPUT_NONE) return true;
    if (!load(self, 0, !inp_output_needs_samples(output))) return false;
    if (self->profile->stats.processes == 0) return true;
    inp_final_facts facts = facts_of(self);
    inprof_error error;
    inp_write_result result = inp_output_write(output, &facts, self->profile, &error);
    if (result == INP_CANNOT_READ) inp_output_log_failure(output, &error);
    self->has_failed = result != INP_WRITTEN;
    return !self->has_failed;
}

static void name_survivors(const ending *self, inp_buffer *out) {
    inp_buffer pids = {0};
    inp_members_list(self->departure.tree->id, self->watcher, &pids);
    size_t count = INP_COUNT(pids, pid_t);
    if (count == 0) inp_buffer_printf(out, "processes that the command started");
    for (size_t i = 0; i < count && i < MOST_NAMED; i++) {
        inp_buffer_printf(out, "%s", i ? ", " : "");
        inp_member_describe(INP_ITEMS(pids, pid_t)[i], out);
    }
    if (count > MOST_NAMED) inp_buffer_printf(out, " and %zu more", count - MOST_NAMED);
    inp_buffer_free(&pids);
}

/* Appends nothing if the output is final. */
static void describe_rest(const ending *self, bool is_complete, const char *output,
                          inp_buffer *out) {
    const inp_tree *tree = self->departure.tree;
    bool is_file = tree->output.kind == INP_OUTPUT_FILE;
    /* Any surviving child keeps a directory open, but only those that sample are reported. */
    if (self->departure.has_survivors &&
        (is_file ? !is_complete : inp_tree_file_is_in_use(inp_tree_file_path(tree).text))) {
        inp_buffer_printf(out, "still running, and still sampled: ");
        name_survivors(self, out);
    } else if (is_file && !is_complete && !self->has_failed) {
        inp_buffer_printf(out, "other programs are sampling to the same file");
    }
    if (out->size && is_file) inp_buffer_printf(out, ". The last to end completes %s", output);
}

static bool has_no_shell(void *tree) {
    return !inp_members_find_shell(((const inp_tree *)tree)->id);
}

/* Returns whether the output is complete. */
static bool complete(ending *self, bool has_ended) {
    inp_tree *tree = self->departure.tree;
    if (has_ended && !inp_wait_until(has_no_shell, tree, PATIENCE)) {
        self->watcher = inp_run_watcher_start(tree);
        self->departure.patience = 0;
    }
    inp_depart(&self->departure);
    bool is_complete = inp_complete_with(&self->departure, save, self);
    if (tree->output.kind == INP_OUTPUT_FILE && self->departure.has_survivors && !is_complete &&
        self->watcher <= 0)
        self->watcher = inp_run_watcher_start(tree);
    return is_complete;
}

void inp_run_end(inp_tree *tree, const char *output, bool has_ended,
                 const inp_foreground *command) {
    ending self = {.departure = {.tree = tree,
                                 .way = has_ended ? INP_LEAVES_BY_EXIT : INP_LEAVES_BY_STOP,
                                 .owns_output = true,
                                 .patience = PATIENCE}};
    if (command->was_interrupted) self.cause = INP_ENDING_SIGNAL;
    if (!has_ended) self.cause = INP_ENDING_TIME;
    inp_tree_restore(tree);
    inp_retention_run(tree);
    bool has_any = inp_output_has_recording(&tree->output);
    bool is_complete = complete(&self, has_ended);
    if (tree->output.kind == INP_OUTPUT_DIRECTORY) load(&self, tree->id, true);
    if (output) has_any = self.profile && self.profile->stats.processes > 0;

    const inp_unsampled *missed = &self.departure.unsampled;
    inp_buffer rest = {0};
    describe_rest(&self, is_complete, output, &rest);
    if (output && has_any && !self.has_failed) {
        if (tree->output.kind == INP_OUTPUT_DIRECTORY) inp_output_log_warnings(self.profile);
        if (rest.size && !rest.failed)
            inp_run_summarize_so_far(self.profile, output, missed, rest.data);
        else
            inp_run_summarize(self.profile, output, missed, command->cpu);
    } else {
        if (!has_any && !self.has_failed && !(self.departure.has_survivors && rest.size))
            inp_log("%s, so no profile was written", missed->count
                                                         ? "no interpreter could be sampled"
                                                         : "the command ran no Python or Ruby");
        inp_unsampled_log(missed);
        if (rest.size && !rest.failed) inp_log("%s", rest.data);
    }
    inp_buffer_free(&rest);
    inprof_profile_free(self.profile);
}
