/* Finds the recording that a command means when it names none.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_NEWEST_H
#define INP_CLI_NEWEST_H

#include <stdbool.h>

#include "recording/directory.h"

/* Gives the newest that was made from the working directory, and says on stderr which that is. It
 * looks at that directory, at those in it, and at the temporary ones of processes that started in
 * it and never wrote their file. Returns false if there is none. */
bool inp_newest_recording(inp_path *path);

/* Returns a sentence on why a directory of parts has not become its file. Only the sampler can tell
 * whether the program lives, so cli/sampling and cli/no_sampler each define this. */
const char *inp_explain_unfinished(const char *directory);

#endif
