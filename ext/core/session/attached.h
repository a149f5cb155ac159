/* Sampling on behalf of `inprof attach`. It gives way to any of the program's own.
 * Context: anywhere but a signal handler; each declaration says more. */
#ifndef INP_SESSION_ATTACHED_H
#define INP_SESSION_ATTACHED_H

#include "inprof/common.h"

/* Under the lock of control.h. The first wants there to be no session. */
bool inp_attached_begin(const char *child_config, inprof_error *error);
void inp_attached_tidy(void);

/* Anywhere. Has a new thread free what has ended, and call the runtime's `on_change`. */
void inp_attached_tell_runtime(void);

/* Before the runtime goes: gives those threads a moment, and starts no more. */
void inp_attached_stop_telling(void);
void inp_attached_forget_in_child(void);

#endif
