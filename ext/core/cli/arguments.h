/* Parses the arguments of a subcommand. Context: anywhere but a signal handler. */
#ifndef INP_CLI_ARGUMENTS_H
#define INP_CLI_ARGUMENTS_H

#include "cli/command.h"

/* Parses what follows the command's name, and runs it or prints its help. Returns an exit status.
 */
int inp_cli_run(const inp_command *command, int argc, char **argv);

#endif
