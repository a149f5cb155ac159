/* A short job in a process of its own, whose output is kept and whose time is bounded.
 * Context: anywhere but a signal handler. */
#ifndef INP_SUBPROCESS_SUBPROCESS_H
#define INP_SUBPROCESS_SUBPROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

typedef struct inp_subprocess {
    pid_t pid;
    int pipe;

    /* Once it is finished. */
    inp_buffer
        output; /* the start of stdout and stderr together, as a string; the caller frees it */
    int signal; /* that ended it, or 0 */
    bool is_late;
} inp_subprocess;

/* Forks, and calls `job` there. If it succeeds, inp_subprocess_finish must follow. */
bool inp_subprocess_start(inp_subprocess *subprocess, void (*job)(const void *),
                          const void *argument, inprof_error *error);

/* Kills it, and what it has started, if it runs past `deadline` on the monotonic clock. */
void inp_subprocess_finish(inp_subprocess *subprocess, uint64_t deadline);

#endif
