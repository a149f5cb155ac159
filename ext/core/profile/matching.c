#include "profile/matching.h"

#include <stdlib.h>

#include "base/text.h"

/* Folded text may have none. */
static bool has_files(const inprof_profile *profile) {
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (inp_function_at(profile, i)->file) return true;
    return false;
}

/* A function is known by its name and its file's last part. Lines move, and so do the directories
 * of releases. */
static void put_identity(const inprof_profile *profile, uint32_t function, bool by_file,
                         inp_buffer *out) {
    const inp_function *code = inp_function_at(profile, function);
    inprof_text name = inp_string_at(profile, code->name),
                file = inp_string_at(profile, code->file);
    const char *slash = memrchr(file.data, '/', file.size);
    if (slash) file = inp_text_from(file, (size_t)(slash - file.data) + 1);
    inp_buffer_append(out, name.data, name.size);
    inp_buffer_append(out, "", 1);
    if (by_file) inp_buffer_append(out, file.data, file.size);
}

bool inp_matching_make(inp_matching *matching, const inprof_profile *before,
                       const inprof_profile *after) {
    const inprof_profile *const profiles[INP_SIDES] = {before, after};
    bool by_file = has_files(before) && has_files(after), good = true;
    inp_table identities = {0};
    inp_buffer identity = {0};
    for (int side = 0; good && side < INP_SIDES; side++) {
        uint32_t count = profiles[side]->functions.count;
        uint32_t *row_of = matching->row_of[side] = calloc(count, sizeof *row_of);
        good = row_of != NULL;
        for (uint32_t i = 0; good && i < count; i++) {
            inp_buffer_clear(&identity);
            put_identity(profiles[side], i, by_file, &identity);
            row_of[i] = inp_table_intern(&identities, identity.data, identity.size, NULL);
            good = !identity.failed && row_of[i] != INP_NO_INDEX;
        }
    }
    matching->row_count = identities.count;
    matching->is_unsure = calloc(identities.count + 1, sizeof(bool));
    good = good && matching->is_unsure;
    inp_buffer_free(&identity);
    inp_table_free(&identities);
    return good;
}

void inp_matching_free(inp_matching *matching) {
    for (int side = 0; side < INP_SIDES; side++)
        free(matching->row_of[side]);
    free(matching->is_unsure);
    *matching = (inp_matching){0};
}
