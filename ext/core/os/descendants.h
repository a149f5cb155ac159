/* The processes that descend from this one. Context: anywhere but a signal handler. */
#ifndef INP_OS_DESCENDANTS_H
#define INP_OS_DESCENDANTS_H

#include <sys/types.h>

#include "base/buffer.h"

/* This is what /proc says of one process. */
typedef struct inp_descendant {
    pid_t pid;
    pid_t parent;
    char name[16];
} inp_descendant;

/* Appends an inp_descendant for each. It reads all of /proc, but only if there is a child. */
void inp_descendants_list(inp_buffer *descendants);

/* Gives the nanoseconds of CPU time that a process has used, and false once it is gone. */
bool inp_descendant_cpu(pid_t pid, uint64_t *cpu);

#endif
