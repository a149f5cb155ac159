/* Tells whether a process has ended, although pids are used again and other containers and hosts
 * have the same ones. Context: anywhere but a signal handler. */
#ifndef INP_OS_PID_SPACE_H
#define INP_OS_PID_SPACE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Processes with equal keys give a pid and a time of birth the same meaning. */
typedef struct inp_pid_space {
    uint64_t key;       /* It stands for the boot and the namespaces, and is 0 without /proc. */
    uint64_t own_birth; /* It is 0 if the pids in /proc are those of another namespace. */
} inp_pid_space;

/* Returns the caller's own space. */
inp_pid_space inp_pid_space_of_self(void);

/* Returns whether a process of the caller's own space has ended. A `birth` of 0 is not known. */
bool inp_pid_space_has_lost(inp_pid_space space, pid_t pid, uint64_t birth);

#endif
