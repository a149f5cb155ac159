/* Frozen programs, and those that embed CPython, are reached through LD_PRELOAD.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_SAMPLING_PRELOADING_H
#define INP_CLI_SAMPLING_PRELOADING_H

#include "attach/program.h"
#include "output/output.h"

/* Returns the path of the library to preload, or "" if it is missing. */
inp_path inp_preloaded_library(void);

/* Refuses a command that cannot be sampled, and otherwise sets the environment for it if it needs
 * that. `choice` is the flag: "true", "false" or NULL. */
bool inp_preload_for(const char *command, const char *choice, inp_program *program,
                     inprof_error *error);

#endif
