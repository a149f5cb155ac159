#include "cli/input.h"
#include "cli/save_flags.h"
#include "export/save.h"

enum { OUTPUT };

static int run(const inp_call *call) {
    const char *output = call->values[OUTPUT];
    inprof_error error;
    if (!output) return inp_cli_wrong_call(call->command, "-o FILE is needed");
    if (!inp_save_check_suffix(output, &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    inp_detail detail = inp_save_needs_samples(output) ? INP_DETAIL_SAMPLES : INP_DETAIL_LABELS;
    inprof_profile *profile;
    int status = inp_input_load(call, call->operands, call->operand_count, detail, &profile);
    if (profile && !inp_save_as_called(call, profile, output, &error))
        status = inp_cli_fail(&error);
    inprof_profile_free(profile);
    return status;
}

const inp_command inp_export_command = {
    .name = "export",
    .usage = "PROFILE... [FILTERS] -o FILE",
    .summary = "Merge profiles into one file, in the format that its suffix names",
    .details = "  -o, --output FILE    the file to write, or to replace\n" INP_SAVE_DETAILS(
        "") "\n"
            "  .html                a page to explore it in, which works offline\n"
            "  .svg                 a flame graph\n"
            "  .inprof              a recording, which loses nothing\n"
            "  .pb.gz, .pprof       pprof, with tags as labels\n"
            "  .speedscope.json     for speedscope, with a profile for each thread\n"
            "  .folded              a line for each stack, for flame graph tools\n",
    .flags = {[OUTPUT] = {"--output", .letter = "-o"}},
    .takes_filters = true,
    .takes_save_flags = true,
    .run = run,
};
