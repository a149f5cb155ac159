/* What the kernel lets this process do to others. Context: anywhere but a signal handler. */
#ifndef INP_OS_PERMISSIONS_H
#define INP_OS_PERMISSIONS_H

#include "inprof/common.h"

/* Returns a number in /proc/sys, such as "kernel/perf_event_paranoid", or else `otherwise`. */
long inp_kernel_setting(const char *name, long otherwise);

/* Returns whether this process has CAP_SYS_PTRACE. */
bool inp_has_ptrace_capability(void);

/* Returns whether the calls that reach into another process's memory exist, and pass the sandbox.
 */
bool inp_has_remote_memory_calls(void);

#endif
