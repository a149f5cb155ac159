/* Finds the recording that a command means when it names none.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_NEWEST_H
#define INP_CLI_NEWEST_H

#include "output/output.h"

/* Gives the newest that was made from the working directory, and says on stderr which that is. It
 * looks at that directory, at those in it, and at the temporary ones of processes that started in
 * it and never wrote their file. False if there is none. */
bool inp_newest_recording(inp_path *path);

#endif
