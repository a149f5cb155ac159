/* Runs a command as if it were this process: it gets the same descriptors and the same actions for
 * signals, and each signal that was meant for us, once. Context: anywhere but a signal handler; one
 * command at a time. */
#ifndef INP_SUBPROCESS_FOREGROUND_H
#define INP_SUBPROCESS_FOREGROUND_H

#include <signal.h>

#include "inprof/common.h"
#include "subprocess/group_signal_probe.h"

/* This is a command that runs in this process's place. */
typedef struct inp_foreground {
    pid_t pid;
    inp_group_signal_probe group_signal_probe;
    int signals; /* The signals that this process has caught are read from this pipe. */
    struct sigaction actions_before[NSIG];

    bool was_interrupted; /* A signal that asks a program to end came here, or ended the command. */

    /* The fields below are set once the command has ended. */
    int status;
    uint64_t cpu; /* These nanoseconds include the descendants that were waited for. */
} inp_foreground;

/* Starts the command. Whether or not it fails, no signal ends this process until
 * inp_foreground_release is called. */
bool inp_foreground_start(inp_foreground *child, char *const *arguments, inprof_error *error);

/* Passes signals on until the command ends. Returns false if it still runs after `timeout`
 * nanoseconds. */
bool inp_foreground_wait(inp_foreground *child, uint64_t timeout);

/* Gives this process its own actions for signals back. */
void inp_foreground_release(inp_foreground *child);

/* Dies of the signal that ended the command, or else returns its exit status. */
int inp_foreground_imitate_end(const inp_foreground *child);

#endif
