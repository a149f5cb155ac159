#include <stdlib.h>

#include "cli/command.h"

enum { BY };

static int run(const inp_call *call) {
    if (call->operand_count == 0) return inp_cli_wrong_call(call->command, "a PROFILE is needed");
    inprof_error error;
    inprof_profile *profile = inp_cli_load(call, true, &error);
    char *report = profile ? inprof_profile_report(profile, call->values[BY], &error) : NULL;
    int status = report ? inp_cli_print(report) : inp_cli_fail(&error);
    free(report);
    inprof_profile_free(profile);
    return status;
}

const inp_command inp_report_command = {
    .name = "report",
    .usage = "PROFILE... [--by KEY]",
    .summary = "Print where the CPU time went",
    .details = "A PROFILE is a recording, or a directory of them. Several are merged.\n\n"
               "  --by KEY  split the time by a tag, or by pid, thread_id or thread_name\n",
    .flags = {[BY] = {.name = "--by"}},
    .run = run,
};
