/* A small process in our group, which tells a signal that was sent to the whole group from one that
 * was sent to us alone. Nothing in the signal itself does. Context: anywhere but a signal handler.
 */
#ifndef INP_SUBPROCESS_GROUP_SIGNAL_PROBE_H
#define INP_SUBPROCESS_GROUP_SIGNAL_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct inp_group_signal_probe {
    pid_t pid; /* not positive if there is none */
    int socket;
} inp_group_signal_probe;

/* Call with all signals blocked, as they stay in the witness. */
inp_group_signal_probe inp_group_signal_probe_begin(char *const *command);

/* Whether it got the signal too. It then forgets it. */
bool inp_group_signal_probe_saw(const inp_group_signal_probe *group_signal_probe, int signal);

void inp_group_signal_probe_end(inp_group_signal_probe *group_signal_probe);

#endif
