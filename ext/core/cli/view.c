#include "cli/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/newest.h"
#include "report/text/writer.h"
#include "terminal/terminal.h"

int inp_view_options_read(const inp_call *call, size_t first, inp_view_options *options) {
    inp_terminal terminal = inp_terminal_at(STDOUT_FILENO);
    snprintf(options->width, sizeof options->width, "%u", terminal.width);
    options->count = 0;
    options->list[options->count++] = (inprof_option){"width", options->width};
    options->list[options->count++] =
        (inprof_option){"color", terminal.has_color ? "true" : "false"};
    for (size_t i = first; i < INP_MOST_FLAGS; i++)
        if (call->values[i])
            options->list[options->count++] =
                (inprof_option){call->command->flags[i].name + 2, call->values[i]};
    inp_text_writer trial;
    inprof_error error;
    return inp_text_writer_open(&trial, options->list, options->count, NULL, &error)
               ? INP_EXIT_SUCCESS
               : inp_cli_wrong_call(call->command, "%s", error.message);
}

int inp_view_print(char *text, const inprof_error *error) {
    int status = text ? inp_cli_print(text) : inp_cli_fail(error);
    free(text);
    return status;
}

static int load(const inp_call *call, inp_detail detail, inprof_profile **profile) {
    if (call->operand_count > 0)
        return inp_input_load(call, call->operands, call->operand_count, detail, profile);
    inp_path newest;
    if (inp_newest_recording(&newest))
        return inp_input_load(call, &(const char *){newest.text}, 1, detail, profile);
    return inp_cli_wrong_call(
        call->command, "no recording has been made from this directory, so a PROFILE is needed");
}

int inp_view_run(const inp_call *call, inp_detail detail, inp_view *view) {
    inp_view_options options;
    inprof_profile *profile = NULL;
    inprof_error error;
    int status = inp_view_options_read(call, 0, &options);
    if (status == INP_EXIT_SUCCESS) status = load(call, detail, &profile);
    if (profile)
        status = inp_view_print(view(profile, options.list, options.count, &error), &error);
    inprof_profile_free(profile);
    return status;
}
