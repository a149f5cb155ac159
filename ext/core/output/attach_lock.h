/* `inprof attach` records into a directory of its own, with one inside it for each user. It holds a
 * lock on a file there, which the kernel drops however it ends. Context: anywhere but a signal
 * handler.
 */
#ifndef INP_OUTPUT_ATTACH_LOCK_H
#define INP_OUTPUT_ATTACH_LOCK_H

#include "output/output.h"

/* The name of the directory of `inprof attach` begins with this. */
#define INP_ATTACH_PREFIX "inprof-attach-"

/* These are the states of the lock. */
typedef enum inp_attach_lock {
    INP_ATTACH_LOCK_HELD,
    INP_ATTACH_LOCK_ENDED,    /* Its holder wants no more samples, and is about to read them. */
    INP_ATTACH_LOCK_ABANDONED /* Nobody will read the samples. */
} inp_attach_lock;

/* Makes the lock in the directory `top`, and takes it. Returns its descriptor, or -1. */
int inp_attach_lock_take(const char *top);

/* Tells the attached processes that the lock's holder wants no more samples. */
void inp_attach_lock_end(int attach_lock);

/* Returns the directory of `inprof attach` in which the output lies. It is empty unless that has
 * such a name, so that nothing else is ever removed. */
inp_path inp_attach_directory_of(const inp_output *output);

/* Returns the state of the lock that belongs to an attached process's output. */
inp_attach_lock inp_attach_lock_state(const inp_output *output);

/* Removes the output's directory and the one above it, as far as this user may. */
void inp_attach_directory_remove(const inp_output *output);

#endif
