/* A child that does root's lookups as another user. libdw parses what that user may have made, and
 * opens further files that it finds named there, so it must not have root's rights.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_SYMBOLS_ELF_LOOKUP_PROCESS_H
#define INP_SYMBOLS_ELF_LOOKUP_PROCESS_H

#include "symbols/elf/lookup.h"

/* This is the child, and our end of its socket. A zeroed one is not running. */
typedef struct inp_lookup_process {
    pid_t pid;
    int socket;
} inp_lookup_process;

/* Starts the child as `user`, once libdw has been loaded. The host gets no SIGCHLD for the child,
 * and its `wait` does not see it. */
bool inp_lookup_process_start(inp_lookup_process *process, const inp_user *user);

/* Has the child call inp_lookup_answer. Returns false if it has died, or takes too long. */
bool inp_lookup_process_ask(const inp_lookup_process *process, inprof_text question,
                            inp_buffer *answer);

/* Ends the child, if there is one. */
void inp_lookup_process_end(inp_lookup_process *process);

#endif
