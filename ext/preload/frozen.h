/* What libinprof-frozen.so exports for libinprof-preload.so. Context: with the GIL. */
#ifndef INP_PRELOAD_FROZEN_H
#define INP_PRELOAD_FROZEN_H

#include "capture/self.h"
#include "vm/preload.h"

/* These are the library's functions. */
typedef struct inp_frozen_calls {
    /* Begins to sample the interpreter. It returns NULL, or why that cannot be done. */
    const char *(*begin)(void);
    /* Answers the requests of an imported inprof. */
    inp_preload_entry *answer;
} inp_frozen_calls;

/* This is the name of the next symbol, for dlsym. */
#define INP_FROZEN_CALLS_NAME "inprof_frozen_calls"

/* This is the one symbol that the library exports. */
INP_EXPORTED extern const inp_frozen_calls inprof_frozen_calls;

#endif
