#include "session/completion.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "export/save.h"
#include "os/process.h"
#include "output/parts.h"
#include "profile/model.h"
#include "tree/members.h"
#include "uploader/client.h"

/* Past this, a process that need not be the last leaves the writing to a later one. */
enum { MOST_BYTES_TO_SAVE_EARLY = 8 << 20 };

/* What is starting may turn out to be no interpreter, and would then never complete the output. */
#define LONGEST_WAIT_FOR_STARTS (100 * INP_MILLISECOND)

/* Such a tree has no file to complete, so its end is only its founder's business. */
static bool has_no_file(const inp_family *family) {
    return family->output.kind == INP_OUTPUT_DIRECTORY ||
           (family->output.kind == INP_OUTPUT_NONE && family->pushes);
}

/* One that was starting may have joined during the look, so the lock is tested on both sides. */
static bool all_have_ended(const inp_family *family, const char *tree) {
    bool invites = inp_family_invites(family);
    return !inp_tree_is_in_use(tree) &&
           !(invites && has_no_file(family) && inp_process_has_children()) &&
           !(invites && inp_relatives_are_starting(family->id)) && !inp_tree_is_in_use(tree);
}

static bool wait_for_the_rest(const inp_family *family, const char *tree, uint64_t patience) {
    for (uint64_t start = inp_monotonic_time(); !all_have_ended(family, tree); poll(NULL, 0, 10)) {
        uint64_t waited = inp_monotonic_time() - start;
        if (waited >= patience &&
            (waited >= LONGEST_WAIT_FOR_STARTS || has_no_file(family) || inp_tree_is_in_use(tree)))
            return false;
    }
    return true;
}

/* Of two that end at once, it returns true for just one. */
static bool end_tree(inp_membership *membership, const char *tree) {
    inp_membership_announce_stop(membership, tree);
    inp_membership_leave(membership);
    return unlink(tree) == 0;
}

static void end_pushing(inp_departure *self) {
    if (self->has_survivors && self->way == INP_LEAVES_ABRUPTLY) return;
    self->is_done = inp_pushing_end(self->family, self->has_survivors, &self->tally);
}

void inp_depart(inp_departure *self) {
    inp_family *family = self->family;
    inp_membership *membership = &family->membership;
    self->gate = -1;
    /* Without a lock of its own, a process cannot tell that the others have none. */
    self->is_done = !family->has_tree ||
                    (!self->owns_output && (has_no_file(family) || !membership->is_locked ||
                                            inp_family_has_stopped(family)));
    if (self->is_done) {
        inp_membership_leave(membership);
        return;
    }
    inp_family_restore(family);
    if (family->output.kind != INP_OUTPUT_DIRECTORY)
        self->gate = inp_parts_hold_gate(&family->output);
    inp_path tree = inp_family_tree(family);
    if (!self->owns_output || self->way != INP_LEAVES_BY_STOP) {
        inp_membership_leave(membership);
        self->has_survivors = !wait_for_the_rest(family, tree.text, self->patience);
        /* It needs the file once more, to tell the helpers. */
        membership->is_passive = !self->has_survivors;
        if (!self->has_survivors) inp_membership_enter(membership, tree.text, INP_TREE_OPEN);
    }
    if (self->owns_output || !self->has_survivors) inp_family_count_missed(family, &self->missed);
    bool has_ended_tree = !self->has_survivors && end_tree(membership, tree.text);
    if (self->owns_output || has_ended_tree) end_pushing(self);
}

static bool is_quick_to_save(const inp_output *output) {
    return inp_parts_measure(output->directory).bytes <= MOST_BYTES_TO_SAVE_EARLY;
}

/* To a program that has made itself a daemon, its stop is the one that writes the file. */
static bool saves_early(const inp_departure *self) {
    const inp_family *family = self->family;
    if (self->way == INP_LEAVES_ABRUPTLY || has_no_file(family)) return false;
    if (!self->owns_output)
        return self->way == INP_LEAVES_BY_STOP && family->output.kind == INP_OUTPUT_FILE &&
               inp_process_has_ended(family->founder);
    return self->way == INP_LEAVES_BY_STOP || self->has_survivors || self->patience ||
           is_quick_to_save(&family->output);
}

/* A reader takes the parts for the file only if they are the newer. */
static void save_early(const inp_output *output, inp_saver *save, void *context) {
    if (save(context)) utimensat(AT_FDCWD, output->directory, NULL, AT_SYMLINK_NOFOLLOW);
}

/* While this process held the gate, one that ended could not claim it. So it tries once more. */
static bool claim_after_letting_go(inp_departure *self) {
    const inp_family *family = self->family;
    inp_parts_release_gate(self->gate);
    self->gate = -1;
    if (self->has_survivors && access(inp_family_tree(family).text, F_OK) == 0) return false;
    self->gate = inp_parts_take_gate(&family->output);
    return self->gate >= 0;
}

bool inp_complete_with(inp_departure *self, inp_saver *save, void *context) {
    const inp_output *output = &self->family->output;
    bool is_last = false;
    if (self->gate >= 0 && !self->is_done) {
        is_last = !self->has_survivors && inp_parts_claim(output, self->gate);
        if (!is_last && saves_early(self)) save_early(output, save, context);
        is_last = is_last || claim_after_letting_go(self);
        if (is_last && save(context)) inp_output_remove_parts(output);
    } else if (self->owns_output && !self->is_done && output->kind != INP_OUTPUT_DIRECTORY) {
        /* The directory is closed to this user, or has gone, and `save` says so. */
        is_last = !self->has_survivors;
        if (save(context) && is_last) inp_output_remove_parts(output);
    }
    inp_parts_release_gate(self->gate);
    return is_last;
}

typedef struct completion {
    const inp_departure *departure;
    bool is_whole_wanted; /* The caller's profile is the one that is saved. */
    inprof_profile *whole;
    bool has_failed;
    bool has_saved;
    inprof_error *error;
} completion;

static bool save_whole(void *context) {
    completion *self = context;
    const inp_departure *departure = self->departure;
    const inp_output *output = &departure->family->output;
    bool is_unwanted = output->kind == INP_OUTPUT_NONE && departure->owns_output &&
                       departure->way == INP_LEAVES_BY_STOP;
    if (is_unwanted || has_no_file(departure->family)) return !self->has_failed;
    inprof_profile_free(self->whole);
    bool totals_only = !self->is_whole_wanted && !inp_save_needs_samples(output->file);
    self->whole = inp_output_load(output, 0, 0, totals_only, self->error);
    self->has_failed |= !self->whole;
    if (!self->whole) return false;
    if (self->whole->stats.processes == 0 && !inp_output_has_recording(output)) {
        inp_output_say_failure(output, self->error);
        return true;
    }
    inp_missed_add_to(&departure->missed, self->whole);
    inp_output_say_warnings(self->whole);
    bool is_saved = inp_output_save(output, self->whole);
    self->has_saved |= is_saved;
    return is_saved;
}

bool inp_complete(inp_departure *self, uint64_t root, inprof_profile **profile,
                  inprof_error *error) {
    const inp_output *output = &self->family->output;
    if (self->owns_output) inp_missed_say(&self->missed);
    completion work = {.departure = self, .error = error};
    work.is_whole_wanted = profile && self->owns_output && output->kind == INP_OUTPUT_FILE &&
                           !inp_parts_are_shared(output);
    if (profile && !work.is_whole_wanted) {
        *profile = inp_output_load(output, root, 0, false, error);
        work.has_failed = !*profile;
        if (*profile) inp_output_say_warnings(*profile);
    }
    bool is_complete = inp_complete_with(self, save_whole, &work);
    if (output->kind == INP_OUTPUT_NONE && work.has_saved) inp_say("wrote %s", output->file);
    if (output->kind == INP_OUTPUT_NONE && self->owns_output && !is_complete &&
        !has_no_file(self->family))
        inp_say("other processes are still sampling, and the last to end writes %s", output->file);
    if (work.is_whole_wanted && profile)
        *profile = work.whole;
    else
        inprof_profile_free(work.whole);
    return !work.has_failed || (profile && *profile);
}

/* Other trees may have left their parts for the last to save. */
static bool save_what_others_left(void *context) {
    const completion *self = context;
    return !inp_output_has_recording(&self->departure->family->output) || save_whole(context);
}

bool inp_complete_if_deserted(inp_family *family) {
    inprof_error error;
    inp_departure departure = {.family = family, .gate = inp_parts_take_gate(&family->output)};
    if (departure.gate < 0) return errno != EAGAIN;
    completion work = {.departure = &departure, .error = &error};
    inp_complete_with(&departure, save_what_others_left, &work);
    inprof_profile_free(work.whole);
    return true;
}

bool inp_may_be_last(const inp_family *family, bool owns_output) {
    return family->has_tree && family->output.kind == INP_OUTPUT_FILE &&
           (owns_output || (inp_process_has_ended(family->founder) &&
                            !inp_relative_is_member(getppid(), family->id)));
}

void inp_save_so_far(inp_family *family) {
    const inp_output *output = &family->output;
    inprof_error error;
    inp_departure departure = {.family = family};
    completion work = {.departure = &departure, .error = &error};
    if (is_quick_to_save(output)) save_early(output, save_whole, &work);
    inprof_profile_free(work.whole);
}

void inp_abandon(inp_family *family) {
    if (!family->has_tree) {
        if (family->output.kind == INP_OUTPUT_NONE || !inp_parts_are_shared(&family->output))
            inp_output_remove_parts(&family->output);
        return;
    }
    inprof_error error;
    inp_departure departure = {.family = family, .way = INP_LEAVES_BY_STOP, .owns_output = true};
    completion work = {.departure = &departure, .error = &error};
    inp_depart(&departure);
    inp_complete_with(&departure, save_what_others_left, &work);
    inprof_profile_free(work.whole);
}
