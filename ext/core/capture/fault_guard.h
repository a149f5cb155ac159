/* Turns a fault inside inprof_capture_guarded into a return, and passes every other to the handler
 * that the host had. Context: signal handlers; collectors/deferred.c installs it. */
#ifndef INP_CAPTURE_FAULT_GUARD_H
#define INP_CAPTURE_FAULT_GUARD_H

#include <signal.h>

/* The host's, for SIGSEGV and for SIGBUS. */
extern struct sigaction inp_next_fault_actions[2];

void inp_handle_fault(int signal, siginfo_t *info, void *context);

/* The calls that were guarded at a fork are those of threads that the child does not have. */
void inp_fault_guard_forget_in_child(void);

#endif
