/* A short job in a process of its own, whose output is kept and whose time is bounded.
 * Context: anywhere but a signal handler. */
#ifndef INP_SUBPROCESS_SUBPROCESS_H
#define INP_SUBPROCESS_SUBPROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

typedef struct inp_errand {
    pid_t pid;
    int pipe;

    /* Once it is finished. */
    inp_buffer
        output; /* the start of stdout and stderr together, as a string; the caller frees it */
    int signal; /* that ended it, or 0 */
    bool is_late;
} inp_errand;

/* Forks, and calls `job` there. If it succeeds, inp_errand_finish must follow. */
bool inp_errand_start(inp_errand *errand, void (*job)(const void *), const void *argument,
                      inprof_error *error);

/* Kills it, and what it has started, if it runs past `deadline` on the monotonic clock. */
void inp_errand_finish(inp_errand *errand, uint64_t deadline);

#endif
