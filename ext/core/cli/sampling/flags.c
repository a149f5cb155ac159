#include "cli/sampling/flags.h"

#include "base/error.h"
#include "base/text.h"
#include "os/process.h"

/* Masks the credentials in the command line. The options may point into that, so they are copied
 * first. */
static bool hide_credentials(inp_destination *to) {
    static inp_buffer copies[3];
    const char *const flags[] = {"--server", "--auth", "--headers"};
    const char **texts[] = {&to->server, &to->auth, &to->headers};
    inp_destination_keep_secrets(to);
    for (size_t i = 0; i < INP_LENGTH(flags); i++) {
        if (!*texts[i]) continue;
        inp_buffer_clear(&copies[i]);
        if (!inp_buffer_printf(&copies[i], "%s", *texts[i])) return false;
        *texts[i] = copies[i].data;
        inp_process_mask_secrets(flags[i]);
    }
    return true;
}

bool inp_sampling_flags_read(const inp_call *call, size_t first, inp_options *options,
                             inprof_error *error) {
    char names[INP_MOST_FLAGS][32];
    inprof_option given[INP_MOST_FLAGS];
    size_t count = 0;
    for (size_t i = first; i < INP_MOST_FLAGS; i++) {
        if (!call->values[i]) continue;
        const char *flag = call->command->flags[i].name + 2;
        for (size_t at = 0; at <= strlen(flag); at++)
            names[count][at] = (char)(flag[at] == '-' ? '_' : flag[at]);
        given[count] = (inprof_option){names[count], call->values[i]};
        count++;
    }
    return inp_options_read(given, count, NULL, options, error) &&
           (hide_credentials(&options->destination) || inp_fail_memory(error));
}

bool inp_duration_flag_read(const char *text, uint64_t *nanoseconds, inprof_error *error) {
    *nanoseconds = 0;
    return !text || (inp_parse_duration(text, nanoseconds) && *nanoseconds > 0) ||
           inp_fail(error, INPROF_BAD_ARGUMENT,
                    "--duration must be like 30, 1.5s or 10m, not '%.200s'", text);
}
