#include "profile/revisions.h"

/* This is what one process says of one file. */
typedef struct file_use {
    inp_revision revision;
    uint32_t path; /* It is 0 if the file's name is its path. */
} file_use;

static const file_use *find(const inprof_profile *profile, uint32_t process, uint32_t file) {
    const inp_file_use_key key = {process, file};
    uint32_t index = inp_table_find(&profile->file_use_keys, &key, sizeof key);
    return index < INP_COUNT(profile->file_uses, file_use)
               ? INP_ITEMS(profile->file_uses, file_use) + index
               : NULL;
}

/* Gives NULL if memory ran out. */
static file_use *find_or_add(inprof_profile *profile, uint32_t process, uint32_t file) {
    bool added = false;
    const inp_file_use_key key = {process, file};
    uint32_t index = inp_table_intern(&profile->file_use_keys, &key, sizeof key, &added);
    if (added)
        inp_buffer_append(&profile->file_uses, &(file_use){INP_REVISION_UNKNOWN, 0},
                          sizeof(file_use));
    profile->failed |= index == INP_NO_INDEX || profile->file_uses.failed;
    return profile->failed ? NULL : INP_ITEMS(profile->file_uses, file_use) + index;
}

static inp_revision joined(inp_revision a, inp_revision b) {
    if (a == b || b == INP_REVISION_UNKNOWN) return a;
    return a == INP_REVISION_UNKNOWN ? b : INP_REVISION_SEVERAL;
}

void inp_profile_add_revision(inprof_profile *profile, uint32_t process, uint32_t file,
                              inp_revision revision) {
    file_use *use = find_or_add(profile, process, file);
    if (use) use->revision = joined(use->revision, revision);
}

void inp_profile_add_location(inprof_profile *profile, uint32_t process, uint32_t file,
                              uint32_t path) {
    file_use *use = find_or_add(profile, process, file);
    if (use && !use->path) use->path = path;
}

uint32_t inp_profile_location_of(const inprof_profile *profile, uint32_t process, uint32_t file) {
    const file_use *use = find(profile, process, file);
    return use && use->path ? use->path : file;
}

inp_revision inp_revision_in_process(const inprof_profile *profile, uint32_t process,
                                     uint32_t file) {
    const file_use *use = find(profile, process, file);
    if (!use) use = find(profile, INP_ANY_PROCESS, file);
    return use ? use->revision : INP_REVISION_UNKNOWN;
}

inp_revisions inp_revisions_of(const inprof_profile *profile, uint32_t file) {
    const file_use *imported = find(profile, INP_ANY_PROCESS, file);
    inp_revisions all = {imported ? imported->revision : INP_REVISION_UNKNOWN, false};
    for (uint32_t process = 0; process < profile->process_ids.count; process++) {
        const inp_process *facts = inp_process_at(profile, process);
        const file_use *use = facts->counted ? find(profile, process, file) : NULL;
        if (use) all.revision = joined(all.revision, use->revision);
        all.is_partial |= use ? use->revision == INP_REVISION_UNKNOWN
                              : facts->counted && facts->is_import && !imported;
    }
    return all;
}
