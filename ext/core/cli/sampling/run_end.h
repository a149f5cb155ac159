/* Completes the output of `inprof run`, and says what became of it.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_SAMPLING_RUN_END_H
#define INP_CLI_SAMPLING_RUN_END_H

#include "subprocess/foreground.h"
#include "tree/tree.h"

/* Completes the output, and logs a summary. `output` is as the user wrote it, or NULL if the
 * command only pushes. If the command has ended, what it has left running goes on sampling.
 * Otherwise the whole tree stops. */
void inp_run_end(inp_tree *tree, const char *output, bool has_ended, const inp_foreground *command);

#endif
