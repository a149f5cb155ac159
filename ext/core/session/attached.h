/* Sampling on behalf of `inprof attach`. It gives way to any of the program's own.
 * Context: anywhere but a signal handler; each declaration says more. */
#ifndef INP_SESSION_ATTACHED_H
#define INP_SESSION_ATTACHED_H

#include "inprof/common.h"

/* Under the lock of control.h. The first wants there to be no session. */
bool inp_guest_begin(const char *invitation, inprof_error *error);
void inp_guest_tidy(void);

/* Anywhere. Has a new thread free what has ended, and call the runtime's `on_change`. */
void inp_guest_tell_runtime(void);

/* Before the runtime goes: gives those threads a moment, and starts no more. */
void inp_guest_stop_telling(void);
void inp_guest_forget_in_child(void);

#endif
