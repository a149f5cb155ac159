/* Picks the subcommand. */
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/arguments.h"

static const inp_command *const commands[] = {
    &inp_run_command,      &inp_attach_command, &inp_report_command,
    &inp_annotate_command, &inp_diff_command,   &inp_export_command,
    &inp_top_command,      &inp_push_command,   &inp_doctor_command};

static int print_help(void) {
    inp_buffer help = {0};
    inp_buffer_printf(&help, "usage: inprof COMMAND [ARGUMENTS]\n\n");
    for (size_t i = 0; i < INP_LENGTH(commands); i++)
        if (commands[i]->refusal)
            inp_buffer_printf(&help,
                              "  inprof %s\n      Not available here: it needs the sampler\n",
                              commands[i]->name);
        else
            inp_buffer_printf(&help, "  inprof %s %s\n      %s\n", commands[i]->name,
                              commands[i]->usage, commands[i]->summary);
    inp_buffer_printf(&help,
                      "\nA PROFILE is a recording, a directory, a pprof file or folded text.\n"
                      "`inprof COMMAND --help` says more, and `inprof --version` "
                      "gives the version.\n");
    int status = help.failed ? inp_cli_fail_memory() : inp_cli_print(help.data);
    inp_buffer_free(&help);
    return status;
}

static int refuse(const inp_command *command) {
    inprof_error error;
    inp_fail(&error, INPROF_UNSUPPORTED, "`inprof %s` %s", command->name, command->refusal);
    return inp_cli_fail(&error);
}

int inprof_main(int argc, char **argv) {
    if (argc < 2) return inp_cli_wrong_call(NULL, "a command is needed");
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) return print_help();
    if (strcmp(name, "--version") == 0) return inp_cli_print("inprof " INPROF_VERSION "\n");
    for (size_t i = 0; i < INP_LENGTH(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i]->refusal ? refuse(commands[i])
                                        : inp_cli_run(commands[i], argc - 2, argv + 2);
    return inp_cli_wrong_call(NULL, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
}
