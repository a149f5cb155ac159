/* Reads /proc/PID/stat. Context: anywhere but a signal handler. */
#ifndef INP_OS_PROC_STAT_H
#define INP_OS_PROC_STAT_H

#include <sys/types.h>

#include "base/buffer.h"

/* These are the fields of /proc/PID/stat that inprof uses. One that the kernel omits is 0. */
typedef struct inp_proc_stat {
    pid_t pid;
    pid_t parent;
    char name[16];             /* This is the name that `ps` shows. */
    char state;                /* This is the first thread's state, such as 'Z' for a zombie. */
    uint32_t flags;            /* These are the kernel's PF_ bits. */
    uint64_t threads;          /* This count includes a first thread that has ended. */
    uint64_t start_time;       /* This is the time of the fork, in clock ticks since boot. */
    uintptr_t arguments_start; /* This is the address of the command line. */
    uintptr_t arguments_end;   /* This is the address that follows the command line. */
} inp_proc_stat;

/* Reads the fields of a process, or of the caller's if `pid` is 0. Returns false, and leaves them
 * zeroed, if the process is gone or hidden. */
bool inp_proc_stat_read(pid_t pid, inp_proc_stat *process);

/* Appends an inp_proc_stat for each process that /proc shows, except the caller's. */
void inp_proc_stat_list(inp_buffer *processes);

#endif
