#include "formats/duplicates.h"

/* What tells one sample from all others. The site includes its thread, and so its process. */
typedef struct event_key {
    int64_t time;
    inp_site site;
    inp_weight weight;
} event_key;

_Static_assert(sizeof(event_key) == sizeof(int64_t) + sizeof(inp_site) + sizeof(inp_weight),
               "a key has no padding");

void inp_duplicates_enter(inp_duplicates *copies, bool is_export) {
    if (!copies) return;
    copies->file++;
    copies->is_export = is_export;
}

/* Notes the key, and says whether a file other than `file` had it first. */
static bool came_earlier(inp_first_files *known, inprof_text key, uint32_t file,
                         inprof_profile *profile) {
    bool is_new;
    uint32_t index = inp_table_intern(&known->keys, key.data, key.size, &is_new);
    if (is_new) inp_buffer_append(&known->files, &file, sizeof file);
    profile->failed |= index == INP_NO_INDEX || known->files.failed;
    return !profile->failed && INP_ITEMS(known->files, uint32_t)[index] != file;
}

bool inp_duplicates_concern(inp_duplicates *copies, inprof_profile *profile,
                            const inp_process *process) {
    /* An import has no times, so two runs may give the very same sums. */
    if (!copies->is_export || process->is_import) return false;
    inprof_text id = inp_string_at(profile, process->id);
    if (copies->is_second_reading)
        return inp_table_find(&copies->shared, id.data, id.size) != INP_NO_INDEX;
    if (came_earlier(&copies->processes, id, copies->file, profile))
        profile->failed |=
            inp_table_intern(&copies->shared, id.data, id.size, NULL) == INP_NO_INDEX;
    return false;
}

bool inp_duplicates_meet(inp_duplicates *copies, inprof_profile *profile, int64_t time,
                         inp_site site, const inp_weight *weight) {
    const event_key key = {time, site, *weight};
    return came_earlier(&copies->events, (inprof_text){(const char *)&key, sizeof key},
                        copies->file, profile);
}

static void forget(inp_first_files *known) {
    inp_table_free(&known->keys);
    inp_buffer_free(&known->files);
}

void inp_duplicates_free(inp_duplicates *copies) {
    forget(&copies->processes);
    forget(&copies->events);
    inp_table_free(&copies->shared);
}
