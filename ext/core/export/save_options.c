#include "export/save_options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "export/save.h"

bool inp_save_options_pack(const inprof_option *options, size_t count, inp_packed_options *packed,
                           inprof_error *error) {
    *packed = (inp_packed_options){0};
    for (size_t i = 0, size = 0; i < count; i++) {
        size += (size_t)snprintf(packed->text + size, sizeof packed->text - size, "%s=%s\n",
                                 options[i].name, options[i].value);
        if (size >= sizeof packed->text || strchr(options[i].value, '\n'))
            return inp_fail(error, INPROF_BAD_ARGUMENT,
                            "the keys to drop are too many, or one has a line break: record to a "
                            ".inprof file, and use `inprof export`");
    }
    return true;
}

void inp_save_log_warnings(char *notes) {
    for (char *line; (line = strsep(&notes, "\n"));)
        if (inp_text_starts_with(inp_text_of(line), INP_WARNING_PREFIX)) inp_log("%s", line);
}

bool inp_save_with_packed(const inprof_profile *profile, const char *path,
                          const inp_packed_options *packed, inprof_error *error) {
    inp_packed_options copy = *packed;
    inp_buffer options = {0};
    for (char *rest = copy.text, *value; (value = strsep(&rest, "\n")) && *value;) {
        const char *name = strsep(&value, "=");
        inp_buffer_append(&options, &(inprof_option){name, value}, sizeof(inprof_option));
    }
    char *notes = NULL;
    if (options.failed)
        inp_fail_memory(error);
    else
        notes = inprof_profile_export(profile, path, INP_ITEMS(options, inprof_option),
                                      INP_COUNT(options, inprof_option), error);
    bool is_saved = notes != NULL;
    inp_save_log_warnings(notes);
    free(notes);
    inp_buffer_free(&options);
    return is_saved;
}
