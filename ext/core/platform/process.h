/* What a process asks about itself in a way that differs between operating systems.
 * Context: anywhere but a signal handler. */
#ifndef INP_PLATFORM_PROCESS_H
#define INP_PLATFORM_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/* Returns whether this is a set-uid or set-gid program. Whoever ran such a program chose its
 * environment, and may have fewer rights than it has. */
bool inp_is_privileged(void);

/* Returns the value of an environment variable, or NULL if it is unset or inp_is_privileged. */
const char *inp_trusted_getenv(const char *name);

/* Fills `bytes` with random bytes from the kernel. Returns false if none are ready. */
bool inp_kernel_entropy(void *bytes, size_t size);

/* Opens the process's stderr for a thread that has a descriptor table of its own. Returns a
 * descriptor for the caller to close, or -1. */
int inp_reopen_stderr(void);

/* Removes `signal`, which the calling thread must have blocked, from its pending signals. */
void inp_consume_pending_signal(int signal);

#endif
