/* A short job in a process of its own, whose output is kept and whose time is bounded.
 * Context: anywhere but a signal handler. */
#ifndef INP_SUBPROCESS_SUBPROCESS_H
#define INP_SUBPROCESS_SUBPROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

/* This is a job that has been started. */
typedef struct inp_subprocess {
    pid_t pid;
    int pipe;

    /* inp_subprocess_finish sets the fields below. */
    inp_buffer output; /* This string is the start of stdout and stderr. The caller frees it. */
    int signal;        /* This is the signal that ended the job, or 0. */
    bool is_late;      /* The job was killed at its deadline. */
} inp_subprocess;

/* Forks, and calls `job` there. If it succeeds, inp_subprocess_finish must follow. */
bool inp_subprocess_start(inp_subprocess *subprocess, void (*job)(const void *),
                          const void *argument, inprof_error *error);

/* Waits for the job. It kills the job, and what that has started, at `deadline` on the monotonic
 * clock. */
void inp_subprocess_finish(inp_subprocess *subprocess, uint64_t deadline);

#endif
