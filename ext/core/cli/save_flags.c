#include "cli/save_flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "export/save.h"

const inp_flag inp_save_flags[] = {
    {"--" INP_NO_SOURCE, .is_switch = true}, {"--" INP_DROP_TAG, .repeats = true}, {0}};

void inp_save_notes_log(char *notes) {
    for (char *rest = notes, *line; (line = strsep(&rest, "\n")) && *line;)
        fprintf(stderr, "inprof: %s\n", line);
    free(notes);
}

bool inp_save_as_called(const inp_call *call, const inprof_profile *profile, const char *path,
                        inprof_error *error) {
    char *notes =
        inprof_profile_export(profile, path, call->save_options, call->save_option_count, error);
    bool is_saved = notes != NULL;
    inp_save_notes_log(notes);
    return is_saved;
}
