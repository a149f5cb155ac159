#include "load/load.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/import.h"
#include "load/input_reader.h"
#include "profile/bare_labels.h"
#include "profile/users.h"

/* No sample has so late a time, and a clock step can be added to it without overflow. */
#define AFTER_ALL_SAMPLES (INT64_MAX / 2)

/* What a first reading learns for a second, which only some profiles need. */
typedef struct findings {
    inp_duplicates copies;
    inp_clock_steps clock_steps;
    bool has_pipe; /* It cannot be read again. */
} findings;

static bool add_member(inp_table *tree, inprof_text id, bool *added) {
    return inp_table_intern(tree, id.data, id.size, added) != INP_NO_INDEX;
}

static bool add_descendants(const inprof_profile *everyone, inp_table *tree) {
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = 0; i < everyone->process_ids.count; i++) {
            const inp_process *process = inp_process_at(everyone, i);
            inprof_text parent = inp_string_at(everyone, process->parent_id);
            if (inp_table_find(tree, parent.data, parent.size) == INP_NO_INDEX) continue;
            bool added;
            if (!add_member(tree, inp_string_at(everyone, process->id), &added)) return false;
            grew |= added;
        }
    }
    return true;
}

/* A grandchild's file may come before its parent's, so the tree takes a pass of its own. */
static bool find_tree(inp_input_files *inputs, const inp_load_options *options, inp_table *tree,
                      inprof_error *error) {
    inp_reading reading = {
        .profile = inp_profile_new(true), .recordings_only = true, .processes_only = true};
    if (!reading.profile) return inp_fail_memory(error);
    bool good = true;
    for (const char *at = options->tree; good && *at; at += strspn(at, " ")) {
        inprof_text id = {at, strcspn(at, " ")};
        good = add_member(tree, id, NULL) || inp_fail_memory(error);
        at += id.size;
    }
    reading.tree = tree;
    const inp_load_options plain = {.entitled = options->entitled};
    good = good && inp_read_inputs(&reading, inputs, &plain, error) &&
           (add_descendants(reading.profile, tree) || inp_fail_memory(error));
    inprof_profile_free(reading.profile);
    return good;
}

static bool load_into(inprof_profile *profile, const char *const *paths, size_t count,
                      const inp_load_options *options, findings *found, inprof_error *error) {
    inp_input_files inputs = {.profile = profile, .recordings_only = options->tree != NULL};
    inp_table tree = {0};
    inp_symbols symbols = {.profile = profile};
    inp_reading reading = {.profile = profile,
                           .copies = &found->copies,
                           .clock_steps = &found->clock_steps,
                           .symbols = &symbols,
                           .since = options->since,
                           .until = options->until ? options->until : INT64_MAX,
                           .tree = options->tree ? &tree : NULL,
                           .recordings_only = inputs.recordings_only};
    bool good = count > 0 || inp_fail(error, INPROF_BAD_ARGUMENT, "no profile was named");
    for (size_t i = 0; good && i < count; i++)
        good = inp_input_files_add(&inputs, paths[i], error);
    inp_input_files_sort(&inputs);
    if (options->most_bytes && inputs.bytes > options->most_bytes)
        reading.since = AFTER_ALL_SAMPLES;
    good = good && (!options->tree || find_tree(&inputs, options, &tree, error)) &&
           inp_read_inputs(&reading, &inputs, options, error);
    if (good) inp_import_align_times(profile);
    if (good) inp_profile_complete_labels(profile);
    good = good &&
           (inp_profile_finish(profile, options->since, options->until) || inp_fail_memory(error));
    inp_table_free(&tree);
    found->has_pipe = inputs.has_pipe;
    inp_input_files_free(&inputs);
    inp_symbols_free(&symbols);
    return good;
}

static inprof_profile *load_once(const char *const *paths, size_t count,
                                 const inp_load_options *options, findings *found,
                                 inprof_error *error) {
    inprof_profile *profile = inp_profile_new(options->totals_only);
    if (!profile) {
        inp_fail_memory(error);
        return NULL;
    }
    profile->most_events = options->most_events;
    profile->stacks_only = options->stacks_only;
    for (size_t i = 0; i < options->users.count; i++)
        inp_profile_add_user(profile, &options->users.list[i]);
    if (load_into(profile, paths, count, options, found, error)) return profile;
    inprof_profile_free(profile);
    return NULL;
}

inprof_profile *inp_load(const char *const *paths, size_t count, const inp_load_options *options,
                         inprof_error *error) {
    static const inp_load_options everything = {0};
    if (!options) options = &everything;
    findings found = {0};
    inprof_profile *profile = load_once(paths, count, options, &found, error);
    if (profile && !found.has_pipe && (found.copies.shared.count || found.clock_steps.has_any)) {
        inprof_profile_free(profile);
        found.copies.is_second_reading = found.clock_steps.is_second_reading = true;
        profile = load_once(paths, count, options, &found, error);
    }
    inp_duplicates_free(&found.copies);
    inp_clock_steps_free(&found.clock_steps);
    return profile;
}

inprof_profile *inprof_load(const char *const *paths, size_t count, inprof_error *error) {
    return inp_load(paths, count, NULL, error);
}
