/* A small process in our group, which tells a signal that was sent to the whole group from one that
 * was sent to us alone. Nothing in the signal itself does. Context: anywhere but a signal handler.
 */
#ifndef INP_SUBPROCESS_GROUP_SIGNAL_PROBE_H
#define INP_SUBPROCESS_GROUP_SIGNAL_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct inp_witness {
    pid_t pid; /* not positive if there is none */
    int socket;
} inp_witness;

/* Call with all signals blocked, as they stay in the witness. */
inp_witness inp_witness_begin(char *const *command);

/* Whether it got the signal too. It then forgets it. */
bool inp_witness_saw(const inp_witness *witness, int signal);

void inp_witness_end(inp_witness *witness);

#endif
