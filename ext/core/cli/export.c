#include "cli/command.h"
#include "format/save.h"

enum { OUTPUT };

static int run(const inp_call *call) {
    const char *output = call->values[OUTPUT];
    inprof_error error;
    if (call->operand_count == 0) return inp_cli_wrong_call(call->command, "a PROFILE is needed");
    if (!output) return inp_cli_wrong_call(call->command, "-o FILE is needed");
    if (!inp_save_check_suffix(output, &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    inprof_profile *profile = inp_cli_load(call, !inp_save_needs_samples(output), &error);
    bool saved = profile && inprof_profile_save(profile, output, &error);
    inprof_profile_free(profile);
    return saved ? INP_EXIT_SUCCESS : inp_cli_fail(&error);
}

const inp_command inp_export_command = {
    .name = "export",
    .usage = "PROFILE... -o FILE",
    .summary = "Merge profiles into one file, in the format that its suffix names",
    .details = "A PROFILE is a recording, or a directory of them.\n\n"
               "  -o, --output FILE  the file to write, or to replace\n\n"
               "  .inprof         a recording, which loses nothing\n"
               "  .pb.gz, .pprof  pprof, with tags as labels\n"
               "  .folded         a line for each stack, for flame graph tools\n",
    .flags = {[OUTPUT] = {"--output", .letter = "-o"}},
    .run = run,
};
