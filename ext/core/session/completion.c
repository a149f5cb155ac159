#include "session/completion.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "os/process.h"
#include "output/parts.h"
#include "retention/saved_recording.h"
#include "tree/members.h"
#include "uploader/client.h"

/* Past this, a process that need not be the last leaves the writing to a later one. */
enum { MOST_BYTES_TO_SAVE_EARLY = 8 << 20 };

/* What is starting may turn out to be no interpreter, and would then never complete the output. */
#define LONGEST_WAIT_FOR_STARTS (100 * INP_MILLISECOND)

/* Such a tree has no file to complete, so its end is only its root process's business. */
static bool has_no_file(const inp_tree *tree) {
    return tree->output.kind == INP_OUTPUT_DIRECTORY ||
           (tree->output.kind == INP_OUTPUT_NONE && tree->pushes);
}

/* One that was starting may have joined during the scan, so the lock is tested on both sides. */
static bool all_have_ended(const inp_tree *tree, const char *tree_file) {
    bool follows_exec = inp_tree_follows_exec(tree);
    return !inp_tree_file_is_in_use(tree_file) &&
           !(follows_exec && has_no_file(tree) && inp_process_has_children()) &&
           !(follows_exec && inp_members_are_starting(tree->id)) &&
           !inp_tree_file_is_in_use(tree_file);
}

static bool wait_for_the_rest(const inp_tree *tree, const char *tree_file, uint64_t patience) {
    for (uint64_t start = inp_monotonic_time(); !all_have_ended(tree, tree_file);
         poll(NULL, 0, 10)) {
        uint64_t waited = inp_monotonic_time() - start;
        if (waited >= patience && (waited >= LONGEST_WAIT_FOR_STARTS || has_no_file(tree) ||
                                   inp_tree_file_is_in_use(tree_file)))
            return false;
    }
    return true;
}

/* Of two that end at once, it returns true for just one. */
static bool end_tree(inp_membership *membership, const char *tree_file) {
    inp_membership_announce_stop(membership, tree_file);
    inp_membership_leave(membership);
    return unlink(tree_file) == 0;
}

static void end_pushing(inp_departure *self) {
    if (self->has_survivors && self->way == INP_LEAVES_ABRUPTLY) return;
    self->is_done = inp_uploader_client_end(self->tree, self->has_survivors, &self->push_counters);
}

void inp_depart(inp_departure *self) {
    inp_tree *tree = self->tree;
    inp_membership *membership = &tree->membership;
    self->parts_lock = -1;
    /* Without a lock of its own, a process cannot tell that the others have none. */
    self->is_done = !inp_tree_has_file(tree) ||
                    (!self->owns_output &&
                     (has_no_file(tree) || !membership->is_locked || inp_tree_has_stopped(tree)));
    if (self->is_done) {
        inp_membership_leave(membership);
        return;
    }
    inp_tree_restore(tree);
    if (tree->options.native) inp_parts_note_native_frames(&tree->output);
    if (tree->output.kind != INP_OUTPUT_DIRECTORY)
        self->parts_lock = inp_parts_lock_shared(&tree->output);
    inp_path tree_file = inp_tree_file_path(tree);
    if (!self->owns_output || self->way != INP_LEAVES_BY_STOP) {
        inp_membership_leave(membership);
        self->has_survivors = !wait_for_the_rest(tree, tree_file.text, self->patience);
        /* It needs the file once more, to tell the helpers. */
        membership->is_passive = !self->has_survivors;
        if (!self->has_survivors)
            inp_membership_enter(membership, tree_file.text, INP_TREE_FILE_OPEN);
    }
    if (self->owns_output || !self->has_survivors) inp_tree_count_unsampled(tree, &self->unsampled);
    bool has_ended_tree = !self->has_survivors && end_tree(membership, tree_file.text);
    if (self->owns_output || has_ended_tree) end_pushing(self);
}

static bool is_quick_to_save(const inp_output *output) {
    return inp_parts_measure(output->directory).bytes <= MOST_BYTES_TO_SAVE_EARLY;
}

/* To a program that has made itself a daemon, its stop is the one that writes the file. */
static bool saves_early(const inp_departure *self) {
    const inp_tree *tree = self->tree;
    if (self->way == INP_LEAVES_ABRUPTLY || has_no_file(tree)) return false;
    if (!self->owns_output)
        return self->way == INP_LEAVES_BY_STOP && tree->output.kind == INP_OUTPUT_FILE &&
               inp_process_has_ended(tree->root_pid);
    return self->way == INP_LEAVES_BY_STOP || self->has_survivors || self->patience ||
           is_quick_to_save(&tree->output);
}

/* A reader takes the parts for the file only if they are the newer. */
static void save_early(const inp_output *output, inp_saver *save, void *context) {
    if (save(context)) utimensat(AT_FDCWD, output->directory, NULL, AT_SYMLINK_NOFOLLOW);
}

/* While this process held the parts lock, one that ended could not claim it. So it tries once more.
 */
static bool claim_after_letting_go(inp_departure *self) {
    const inp_tree *tree = self->tree;
    inp_parts_unlock(self->parts_lock);
    self->parts_lock = -1;
    if (self->has_survivors && access(inp_tree_file_path(tree).text, F_OK) == 0) return false;
    self->parts_lock = inp_parts_lock_alone(&tree->output);
    return self->parts_lock >= 0;
}

inp_final_facts inp_departure_facts(const inp_departure *self) {
    return (inp_final_facts){self->unsampled.count, self->tree->root_pid,
                             .is_last = self->is_last && !self->is_held};
}

/* The tree has ended, so a run block that has no hold by now will take none. */
static void save_last(inp_departure *self, inp_saver *save, void *context) {
    self->is_held = inp_recording_is_held(self->tree);
    if (!save(context)) return;
    if (self->is_held)
        inp_saved_recording_mark(self->tree);
    else
        inp_output_remove_parts(&self->tree->output);
}

bool inp_complete_with(inp_departure *self, inp_saver *save, void *context) {
    const inp_output *output = &self->tree->output;
    if (self->parts_lock >= 0 && !self->is_done) {
        self->is_last = !self->has_survivors && inp_parts_upgrade_lock(output, self->parts_lock);
        if (!self->is_last && saves_early(self)) save_early(output, save, context);
        self->is_last = self->is_last || claim_after_letting_go(self);
        if (self->is_last) save_last(self, save, context);
    } else if (self->owns_output && !self->is_done && output->kind != INP_OUTPUT_DIRECTORY) {
        /* The directory is closed to this user, or has gone, and `save` says so. */
        bool is_saved = save(context);
        self->is_last = !self->has_survivors;
        if (is_saved && self->is_last) inp_output_remove_parts(output);
    }
    inp_parts_unlock(self->parts_lock);
    if (self->is_held) inp_saved_recording_remove(self->tree); /* The hold may have ended since. */
    return self->is_last;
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
    const inp_output *output = &departure->tree->output;
    bool is_unwanted = output->kind == INP_OUTPUT_NONE && departure->owns_output &&
                       departure->way == INP_LEAVES_BY_STOP;
    if (is_unwanted || has_no_file(departure->tree)) return !self->has_failed;
    inp_final_facts facts = inp_departure_facts(departure);
    if (self->is_whole_wanted) {
        inprof_profile_free(self->whole);
        self->whole = inp_output_load(output, 0, false, self->error);
        self->has_failed |= !self->whole;
        if (!self->whole) return false;
        inp_final_facts_apply(&facts, self->whole);
    }
    inp_write_result result = inp_output_write(output, &facts, self->whole, self->error);
    self->has_failed |= result == INP_CANNOT_READ;
    self->has_saved |= result == INP_WRITTEN;
    return result == INP_WRITTEN || result == INP_NOTHING_TO_WRITE;
}

bool inp_complete(inp_departure *self, uint64_t root, inprof_profile **profile,
                  inprof_error *error) {
    const inp_output *output = &self->tree->output;
    if (self->owns_output) inp_unsampled_log(&self->unsampled);
    completion work = {.departure = self, .error = error};
    work.is_whole_wanted = profile && self->owns_output && output->kind == INP_OUTPUT_FILE &&
                           !inp_parts_are_shared(output);
    if (profile && !work.is_whole_wanted) {
        *profile = inp_output_load(output, root, false, error);
        work.has_failed = !*profile;
        if (*profile) inp_output_log_warnings(*profile);
    }
    bool is_complete = inp_complete_with(self, save_whole, &work);
    if (output->kind == INP_OUTPUT_NONE && work.has_saved) inp_log("wrote %s", output->file);
    if (output->kind == INP_OUTPUT_NONE && self->owns_output && !is_complete &&
        !has_no_file(self->tree))
        inp_log("other processes are still sampling, and the last to end writes %s", output->file);
    if (work.is_whole_wanted && profile) *profile = work.whole;
    return !work.has_failed || (profile && *profile);
}

/* Other trees may have left their parts for the last to save. */
static bool save_what_others_left(void *context) {
    const completion *self = context;
    return !inp_output_has_recording(&self->departure->tree->output) || save_whole(context);
}

bool inp_complete_if_deserted(inp_tree *tree) {
    inprof_error error;
    inp_departure departure = {.tree = tree, .parts_lock = inp_parts_lock_alone(&tree->output)};
    if (departure.parts_lock < 0) return errno != EAGAIN;
    completion work = {.departure = &departure, .error = &error};
    inp_complete_with(&departure, save_what_others_left, &work);
    return true;
}

bool inp_may_be_last(const inp_tree *tree, bool owns_output) {
    return inp_tree_has_file(tree) && tree->output.kind == INP_OUTPUT_FILE &&
           !inp_tree_has_stopped(tree) &&
           (owns_output ||
            (inp_process_has_ended(tree->root_pid) && !inp_process_is_member(getppid(), tree->id)));
}

void inp_save_so_far(inp_tree *tree) {
    const inp_output *output = &tree->output;
    inprof_error error;
    inp_departure departure = {.tree = tree};
    completion work = {.departure = &departure, .error = &error};
    if (is_quick_to_save(output)) save_early(output, save_whole, &work);
}

void inp_abandon(inp_tree *tree) {
    if (!inp_tree_has_file(tree)) {
        if (tree->output.kind == INP_OUTPUT_NONE || !inp_parts_are_shared(&tree->output))
            inp_output_remove_parts(&tree->output);
        return;
    }
    inprof_error error;
    inp_departure departure = {.tree = tree, .way = INP_LEAVES_BY_STOP, .owns_output = true};
    completion work = {.departure = &departure, .error = &error};
    inp_depart(&departure);
    inp_complete_with(&departure, save_what_others_left, &work);
}
