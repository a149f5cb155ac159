/* Turns signals into bytes on a pipe. Context: the signal handler. */
#ifndef INP_OS_CAPTURE_SIGNAL_PIPE_H
#define INP_OS_CAPTURE_SIGNAL_PIPE_H

#include <signal.h>
#include <stdatomic.h>

/* This is written to the pipe for each signal. */
typedef struct inp_caught {
    int signal;
    pid_t sender; /* The sender is 0 for the kernel. */
} inp_caught;

/* This is the end of the pipe to write to. It must not block. */
extern _Atomic int inp_signal_pipe;

/* This handler writes an inp_caught to the pipe. */
void inp_pipe_signal(int signal, siginfo_t *info, void *context);

#endif
