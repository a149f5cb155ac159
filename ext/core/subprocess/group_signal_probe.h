/* A small process in our group, which tells a signal that was sent to the whole group from one that
 * was sent to us alone. Nothing in the signal itself does. Context: anywhere but a signal handler.
 */
#ifndef INP_SUBPROCESS_GROUP_SIGNAL_PROBE_H
#define INP_SUBPROCESS_GROUP_SIGNAL_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

/* This is the probe's process, and our end of its socket. */
typedef struct inp_group_signal_probe {
    pid_t pid; /* The pid is not positive if there is no probe. */
    int socket;
} inp_group_signal_probe;

/* Starts the probe. The caller must have blocked all signals, and they stay blocked in the probe.
 */
inp_group_signal_probe inp_group_signal_probe_begin(char *const *command);

/* Returns whether the probe got the signal too, and has it forget the signal. */
bool inp_group_signal_probe_saw(const inp_group_signal_probe *group_signal_probe, int signal);

/* Ends the probe. */
void inp_group_signal_probe_end(inp_group_signal_probe *group_signal_probe);

#endif
