/* What the host's threads tell the registry: that they exist, their names and tokens, and that they
 * are exiting. The calls that they make are declared in inprof.h and inprof/runtime.h.
 * Context: anywhere but a signal handler, without the registry's lock. */
#ifndef INP_THREADS_ANNOUNCE_H
#define INP_THREADS_ANNOUNCE_H

#include "threads/entries.h"

/* Creates the pthread key by which exits are noticed, unless it exists. It returns false if there
 * is none to be had. Call it before the registry opens, from one thread at a time. */
bool inp_announce_prepare(void);

/* Gives the calling thread an entry, and a slot if a session is armed. It returns true if the
 * thread has a timer, and otherwise leaves the reason in errno. */
bool inp_announce_self(void);

/* Makes `entry`, which may be NULL, that of the only thread in the child of a fork. */
void inp_announce_forget_in_child(inp_entry *entry);

#endif
