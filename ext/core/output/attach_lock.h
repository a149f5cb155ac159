/* `inprof attach` records into a directory of its own, with one inside it for each user. It holds a
 * lock on a file there, which the kernel drops however it ends. Context: anywhere but a signal
 * handler.
 */
#ifndef INP_OUTPUT_ATTACH_LOCK_H
#define INP_OUTPUT_ATTACH_LOCK_H

#include "output/output.h"

#define INP_LEASED_PREFIX "inprof-attach-"

typedef enum inp_lease {
    INP_LEASE_HELD,
    INP_LEASE_ENDED,    /* its holder wants no more samples, and is about to read them */
    INP_LEASE_ABANDONED /* nobody will */
} inp_lease;

/* For the holder. The first gives a descriptor, or -1. */
int inp_lease_take(const char *top);
void inp_lease_end(int lease);

/* `output` is a user's directory. The first is empty unless the one above has the name of a top, so
 * that nothing else is ever removed. */
inp_path inp_lease_top(const inp_output *output);
inp_lease inp_lease_state(const inp_output *output);

/* Removes as much of it all as this user may. */
void inp_lease_clear_away(const inp_output *output);

#endif
