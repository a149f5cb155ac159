#include "controller/follow_up.h"

#include "base/error.h"
#include "base/log.h"
#include "os/capture/steady_clock.h"
#include "output/parts.h"
#include "profile/ending.h"
#include "profile/model.h"

/* A child's samples are its root process's, which may stop and take them away at any moment. That
 * is no error of the child's, so it gets an empty profile that says why. */
static inprof_profile *excuse(const inp_follow_up *work, const inprof_error *cause) {
    inprof_profile *empty = work->departure.owns_output ? NULL : inp_profile_new(false);
    if (empty) inp_profile_warn(empty, "%s", cause->message);
    if (empty && inp_profile_finish(empty, 0, 0)) return empty;
    inprof_profile_free(empty);
    return NULL;
}

static int64_t time_of_day(uint64_t monotonic) {
    return monotonic ? inp_time_of_day_at(monotonic) : 0;
}

static inprof_profile *read_period(const inp_follow_up *work, int64_t since, int64_t until,
                                   inp_ending ending, inprof_error *error) {
    inprof_profile *profile =
        inp_output_load_period(&work->tree.output, work->root, since, until, error);
    if (profile) inp_profile_set_ending(profile, ending);
    return profile ? profile : excuse(work, error);
}

static inprof_profile *read_run(const inp_follow_up *work, const inp_open_run *run,
                                inprof_error *error) {
    return read_period(work, time_of_day(run->began), time_of_day(run->ended), INP_ENDING_BLOCK,
                       error);
}

static bool has_file(const inp_open_run *run) {
    return *run->file && !run->is_inherited;
}

static bool save_run(const inp_open_run *run, const inprof_profile *profile) {
    inprof_error error;
    if (!profile || !has_file(run)) return false;
    if (profile->stats.processes == 0 && inprof_profile_warning(profile, 0))
        inp_log("%s was not written: %s", run->file, inprof_profile_warning(profile, 0));
    else if (inprof_profile_save(profile, run->file, &error))
        return true;
    else
        inp_log("%s", error.message);
    return false;
}

/* A slice is read even if the caller does not want it, since it may have to be saved. */
static bool hand_over(inprof_profile *slice, inprof_profile **profile) {
    bool is_read = slice != NULL;
    if (profile)
        *profile = slice;
    else
        inprof_profile_free(slice);
    return is_read;
}

static bool read_back(inp_follow_up *work, inprof_profile **profile, inprof_error *error) {
    const inp_open_run *run = work->run;
    inprof_profile *slice =
        run ? read_run(work, run, error) : read_period(work, work->since, 0, work->ending, error);
    /* The session's end waits for this, since it must know whether the output is still to write. */
    if (run && run->is_first && save_run(run, slice)) {
        /* A directory that is pushed keeps its recording, for whoever sends what is left of it. */
        if (work->tree.output.kind != INP_OUTPUT_DIRECTORY || !work->tree.pushes)
            inp_saved_recording_mark(&work->tree);
        *work->output_is_saved = true;
    }
    (*work->readers)--;
    if (run && !run->is_first) save_run(run, slice);
    return hand_over(slice, profile);
}

/* A block's output is written however the block ends. */
static void save_runs_cut_short(const inp_follow_up *work) {
    for (const inp_open_run *run = work->cut_short.newest; run; run = run->next) {
        if (!has_file(run)) continue;
        inprof_error error;
        inprof_profile *profile = read_run(work, run, &error);
        if (!profile) inp_log("%s was not written: %s", run->file, error.message);
        save_run(run, profile);
        inprof_profile_free(profile);
    }
}

static bool save_nothing(void *unused) {
    (void)unused;
    return true;
}

static bool has_saved_output(const inp_follow_up *work) {
    return work->cut_short.output_is_saved && work->departure.owns_output;
}

static bool complete_output(inp_follow_up *work, inprof_profile **profile, inprof_error *error) {
    const inp_output *output = &work->tree.output;
    /* Where other trees record for the same file, it is written again with their samples. */
    if (!has_saved_output(work) || inp_parts_are_shared(output)) {
        if (inp_complete(&work->departure, work->root, profile, error)) return true;
        return profile && (*profile = excuse(work, error));
    }
    if (profile) *profile = read_period(work, 0, 0, INP_ENDING_STOP, error);
    inp_complete_with(&work->departure, save_nothing, NULL);
    return !profile || *profile;
}

static bool complete(inp_follow_up *work, inprof_profile **profile, inprof_error *error) {
    /* No child may be left to write an output again that the first block has saved. */
    if (has_saved_output(work)) work->departure.way = INP_LEAVES_BY_STOP;
    work->departure.tree = &work->tree;
    inp_depart(&work->departure);
    save_runs_cut_short(work);
    if (!work->run || work->run->is_first) return complete_output(work, profile, error);

    /* The last block to end did not begin the sampling, so it has only a slice of it. */
    inprof_profile *slice = read_run(work, work->run, error);
    inprof_error unsaved;
    if (!complete_output(work, NULL, &unsaved)) inp_log("%s", unsaved.message);
    save_run(work->run, slice);
    return hand_over(slice, profile);
}

bool inp_follow_up_finish(inp_follow_up *work, inprof_profile **profile, inprof_error *error) {
    /* Once the tree has ended, any child's block that ends would remove a saved recording. */
    inp_hold hold = has_saved_output(work) ? inp_hold_take(&work->tree) : (inp_hold){0};
    bool may_be_last_hold = has_saved_output(work) || inp_open_runs_hold(&work->cut_short) ||
                            (work->run && work->run->hold.mapping);
    inprof_error ignored;
    if (!error) error = &ignored;
    if (profile) *profile = NULL;
    bool is_done = work->kind == INP_READ_BACK  ? read_back(work, profile, error)
                   : work->kind == INP_COMPLETE ? complete(work, profile, error)
                                                : true;
    inp_open_run_free(work->run);
    inp_open_runs_clear(&work->cut_short);
    inp_hold_release(&hold);
    if (may_be_last_hold) inp_saved_recording_remove(&work->tree);
    return is_done;
}
