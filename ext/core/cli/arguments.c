#include "cli/arguments.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/input.h"
#include "cli/save_flags.h"
#include "export/save.h"

/* This is no exit status. It says that the arguments are sound, and the command is to run. */
enum { PARSED = -1 };

static int print_help(const inp_command *command) {
    inp_buffer help = {0};
    inp_buffer_printf(&help, "usage: inprof %s %s\n\n%s.\n\n%s%s", command->name, command->usage,
                      command->summary, command->details,
                      command->takes_filters ? inp_input_help : "");
    int status = help.failed ? inp_cli_fail_memory() : inp_cli_print(help.data);
    inp_buffer_free(&help);
    return status;
}

/* Returns whether `argument` is the flag. `--name=value` and `-nvalue` include their value. */
static bool matches(const inp_flag *flag, const char *argument, const char **value) {
    size_t size = strlen(flag->name);
    if (strncmp(argument, flag->name, size) == 0 && (!argument[size] || argument[size] == '=')) {
        *value = argument[size] ? argument + size + 1 : NULL;
        return true;
    }
    if (flag->is_switch && strncmp(argument, "--no-", 5) == 0 &&
        strcmp(argument + 5, flag->name + 2) == 0) {
        *value = "false";
        return true;
    }
    if (!flag->letter || strncmp(argument, flag->letter, 2) != 0) return false;
    *value = argument[2] ? argument + 2 + (argument[2] == '=') : NULL;
    return true;
}

static const inp_flag *find_flag(const inp_flag *flags, const char *argument, const char **value) {
    for (size_t i = 0; i < INP_MOST_FLAGS && flags[i].name; i++)
        if (matches(&flags[i], argument, value)) return &flags[i];
    return NULL;
}

static bool has_filter(const inp_call *call, const inp_flag *flag) {
    for (size_t i = 0; i < call->filter_count; i++)
        if (call->filters[i].name == flag->name + 2) return true;
    return false;
}

static int parse_flag(inp_call *call, int argc, char **argv, int *at) {
    const inp_command *command = call->command;
    const char *argument = argv[*at], *value;
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) return print_help(command);
    const inp_flag *own = find_flag(command->flags, argument, &value), *flag = own;
    if (!own && command->takes_filters) flag = find_flag(inp_filter_flags, argument, &value);
    bool is_of_saving = !flag && command->takes_save_flags;
    if (is_of_saving) flag = find_flag(inp_save_flags, argument, &value);
    if (!flag)
        return inp_cli_wrong_call(command, "unknown option '%.*s'", (int)strcspn(argument, "="),
                                  argument);
    if (!value && flag->is_switch) value = "true";
    if (!value && *at + 1 < argc) value = argv[++*at];
    if (!value || !*value) return inp_cli_wrong_call(command, "%s needs a value", flag->name);
    if (own ? call->values[own - command->flags] != NULL : !flag->repeats && has_filter(call, flag))
        return inp_cli_wrong_call(command, "%s is given twice", flag->name);
    if (own)
        call->values[own - command->flags] = value;
    else if (is_of_saving)
        call->save_options[call->save_option_count++] = (inprof_option){flag->name + 2, value};
    else
        call->filters[call->filter_count++] = (inprof_option){flag->name + 2, value};
    return PARSED;
}

int inp_cli_run(const inp_command *command, int argc, char **argv) {
    inp_call call = {.command = command};
    call.operands = (const char **)calloc((size_t)argc + 1, sizeof *call.operands);
    call.filters = calloc((size_t)argc + 1, sizeof *call.filters);
    call.save_options = calloc((size_t)argc + 1, sizeof *call.save_options);
    bool has_memory = call.operands && call.filters && call.save_options, flags_ended = false;
    int status = has_memory ? PARSED : inp_cli_fail_memory();
    for (int at = 0; has_memory && at < argc && status == PARSED; at++) {
        if (flags_ended || argv[at][0] != '-' || !argv[at][1])
            call.operands[call.operand_count++] = argv[at];
        else if (strcmp(argv[at], "--") == 0)
            flags_ended = true;
        else
            status = parse_flag(&call, argc, argv, &at);
        flags_ended |= command->takes_command && call.operand_count > 0;
    }
    inprof_error error;
    if (status == PARSED &&
        !inp_save_check_options(call.save_options, call.save_option_count, &error))
        status = inp_cli_wrong_call(command, "%s", error.message);
    if (status == PARSED) status = command->run(&call);
    free((void *)call.operands);
    free(call.filters);
    free(call.save_options);
    return status;
}
