/* The fault guard. It turns a fault inside inprof_capture_guarded into a return, and passes every
 * other to the handler that the host had. collectors/deferred.c installs it.
 * Context: any, a signal handler included. */
#ifndef INP_CAPTURE_FAULT_GUARD_H
#define INP_CAPTURE_FAULT_GUARD_H

#include <signal.h>

/* These are the host's actions for SIGSEGV and for SIGBUS, in that order. */
extern struct sigaction inp_next_fault_actions[2];

/* Handles SIGSEGV and SIGBUS. */
void inp_handle_fault(int signal, siginfo_t *info, void *context);

/* Forgets the guarded calls that were under way at a fork, whose threads the child does not
 * have. */
void inp_fault_guard_forget_in_child(void);

#endif
