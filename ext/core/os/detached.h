/* A helper process that the host does not notice: it is not its child, so no SIGCHLD comes and no
 * wait finds it. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_OS_DETACHED_H
#define INP_OS_DETACHED_H

#include "inprof/common.h"

/* Starts the helper, which shares the host's stderr. Returns a socket to its standard input, on
 * which each call waits for at most 10 seconds, or -1. A set-uid or set-gid host passes on none of
 * its environment. */
int inp_detached_start(const char *program, inprof_error *error);

/* The helper calls this first. It leaves the host's session, closes the host's descriptors, gets
 * /dev/null for standard output, and ignores the signals that stop a whole service. */
void inp_detached_settle(void);

/* The helper calls this to close stderr, so that whoever reads the host's no longer waits for it.
 */
void inp_detached_let_go_of_stderr(void);

#endif
