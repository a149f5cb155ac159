/* `inprof attach` records into a directory of its own, with one inside it for each user. It holds a
 * lock on a file there, which the kernel drops however it ends. Context: anywhere but a signal
 * handler.
 */
#ifndef INP_OUTPUT_ATTACH_LOCK_H
#define INP_OUTPUT_ATTACH_LOCK_H

#include "output/output.h"

#define INP_ATTACH_PREFIX "inprof-attach-"

typedef enum inp_attach_lock {
    INP_ATTACH_LOCK_HELD,
    INP_ATTACH_LOCK_ENDED,    /* its holder wants no more samples, and is about to read them */
    INP_ATTACH_LOCK_ABANDONED /* nobody will */
} inp_attach_lock;

/* For the holder. The first gives a descriptor, or -1. */
int inp_attach_lock_take(const char *top);
void inp_attach_lock_end(int attach_lock);

/* `output` is a user's directory. The first is empty unless the one above has the name of a top, so
 * that nothing else is ever removed. */
inp_path inp_attach_lock_top(const inp_output *output);
inp_attach_lock inp_attach_lock_state(const inp_output *output);

/* Removes as much of it all as this user may. */
void inp_attach_lock_clear_away(const inp_output *output);

#endif
