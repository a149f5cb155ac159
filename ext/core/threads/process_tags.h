/* The blocks that tag every thread of the process: most of their interface is in the public
 * headers. Context: anywhere but a signal handler. */
#ifndef INP_THREADS_PROCESS_TAGS_H
#define INP_THREADS_PROCESS_TAGS_H

#include "inprof/runtime.h"

/* Gives a new reference to the tags that every thread has now, or NULL. It takes no lock. */
inprof_tags *inp_process_tags_now(void);

#endif
