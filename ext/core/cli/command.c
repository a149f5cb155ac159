#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

int inp_cli_fail(const inprof_error *error) {
    fprintf(stderr, "inprof: %s\n", error->message);
    return INP_EXIT_FAILURE;
}

int inp_cli_fail_memory(void) {
    inprof_error error;
    inp_fail_memory(&error);
    return inp_cli_fail(&error);
}

int inp_cli_print(const char *text) {
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0) return INP_EXIT_SUCCESS;
    inprof_error error;
    inp_fail_errno(&error, "cannot write to standard output");
    clearerr(stdout);
    return inp_cli_fail(&error);
}

int inp_cli_wrong_call(const inp_command *command, const char *format, ...) {
    inprof_error error;
    char raw[sizeof error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    inp_fail(&error, INPROF_BAD_ARGUMENT, "%s", raw);
    inp_cli_fail(&error);
    if (command)
        fprintf(stderr, "usage: inprof %s %s\n", command->name, command->usage);
    else
        fputs("See `inprof --help`.\n", stderr);
    return INP_EXIT_WRONG_CALL;
}
