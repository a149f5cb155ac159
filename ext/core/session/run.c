/* Profiles one block, by itself or as a slice of sampling that is already on. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "os/capture/steady_clock.h"
#include "os/process.h"
#include "profile/ending.h"
#include "recording/file_names.h"
#include "session/controller.h"

struct inprof_run {
    uint64_t tree;
    uint64_t since; /* on the monotonic clock; 0 if this run began the sampling */
    pid_t pid;
    char slice_file[PATH_MAX + 64]; /* "" if there is none to write */
};

static bool plan_slice(inprof_run *run, const char *path, inprof_error *error) {
    run->since = inp_monotonic_time();
    if (!path) return true;
    inp_output output;
    if (!inp_output_prepare(path, &output, error)) return false;
    inp_output_remove_parts(&output);
    if (output.kind == INP_OUTPUT_FILE)
        snprintf(run->slice_file, sizeof run->slice_file, "%s", output.file);
    else
        snprintf(run->slice_file, sizeof run->slice_file, "%s/%d-%016llx" INP_RECORDING_SUFFIX,
                 output.directory, run->pid, (unsigned long long)inp_random());
    return true;
}

inprof_run *inprof_run_begin(const inprof_option *options, size_t count, const inprof_tags *tags,
                             inprof_error *error) {
    inp_options parsed;
    if (!inp_options_read(options, count, tags, &parsed, error)) return NULL;
    inprof_run *run = calloc(1, sizeof *run);
    if (!run) {
        inprof_tags_release(parsed.tags);
        inp_fail_memory(error);
        return NULL;
    }
    run->pid = getpid();
    pthread_mutex_lock(&inp_control_lock);
    bool begun;
    if (inprof_running() && !inp_current_session->tree.is_attached) {
        /* An output in the environment is that of the sampling which is on. */
        begun = plan_slice(run, parsed.output_is_given ? parsed.output : NULL, error);
        inprof_tags_release(parsed.tags);
    } else if (parsed.standby && parsed.standby_is_given) {
        begun = inp_fail(error, INPROF_BAD_ARGUMENT, "a block cannot stand by: use start for that");
        inprof_tags_release(parsed.tags);
    } else {
        parsed.standby = false;
        begun = inp_control_start(&parsed, error);
    }
    if (begun) run->tree = inp_current_session->tree.id;
    pthread_mutex_unlock(&inp_control_lock);
    if (begun) return run;
    free(run);
    return NULL;
}

bool inprof_run_will_stop(const inprof_run *run) {
    return run->since == 0;
}

static bool end(const inprof_run *run, inprof_profile **profile, inprof_error *error) {
    pthread_mutex_lock(&inp_control_lock);
    inp_session *session = inp_current_session;
    if (!session || session->tree.id != run->tree) {
        pthread_mutex_unlock(&inp_control_lock);
        return true;
    }
    if (inprof_run_will_stop(run)) {
        inp_ending_note(&session->ending, INP_ENDING_BLOCK);
        return inp_control_finish(false, profile, error);
    }
    pthread_mutex_unlock(&inp_control_lock);
    *profile = inprof_snapshot(inp_time_of_day_at(run->since) * 1000, error);
    if (*profile) inp_profile_set_ending(*profile, INP_ENDING_BLOCK);
    inprof_error unsaved;
    if (*profile && run->slice_file[0] && run->pid == getpid() &&
        !inprof_profile_save(*profile, run->slice_file, &unsaved))
        inp_log("%s", unsaved.message);
    return *profile != NULL;
}

bool inprof_run_end(inprof_run *run, inprof_profile **profile, inprof_error *error) {
    *profile = NULL;
    bool ended = end(run, profile, error);
    free(run);
    return ended;
}
