/* The processes that descend from this one. Context: anywhere but a signal handler. */
#ifndef INP_OS_DESCENDANTS_H
#define INP_OS_DESCENDANTS_H

#include "os/proc_stat.h"

/* Appends an inp_proc_stat for each descendant. It reads all of /proc, if there is a child. */
void inp_descendants_list(inp_buffer *descendants);

/* Gives the nanoseconds of CPU time that a process has used. Returns false once it is gone. */
bool inp_descendant_cpu(pid_t pid, uint64_t *cpu);

#endif
