/* Runs a command as if it were this process: it gets the same descriptors and the same actions for
 * signals, and each signal that was meant for us, once. Context: anywhere but a signal handler; one
 * command at a time. */
#ifndef INP_SUBPROCESS_FOREGROUND_H
#define INP_SUBPROCESS_FOREGROUND_H

#include <signal.h>

#include "inprof/common.h"
#include "subprocess/group_signal_probe.h"

typedef struct inp_foreground {
    pid_t pid;
    inp_group_signal_probe group_signal_probe;
    int signals; /* a pipe of those that we have caught */
    struct sigaction actions_before[NSIG];

    bool was_interrupted; /* a signal that asks a program to end came to us, or ended it */

    /* Once it has ended. */
    int status;
    uint64_t cpu; /* nanoseconds, with those of the descendants that were waited for */
} inp_foreground;

/* Whether it fails or not, inp_foreground_release must follow. Until then no signal ends us. */
bool inp_foreground_start(inp_foreground *child, char *const *arguments, inprof_error *error);

/* False if it still runs after `timeout` nanoseconds. */
bool inp_foreground_wait(inp_foreground *child, uint64_t timeout);

void inp_foreground_release(inp_foreground *child);

/* Dies of the signal that ended the command, or else returns its exit status. */
int inp_foreground_imitate_end(const inp_foreground *child);

#endif
