/* Looks after the directories that killed trees have left beside an output's own.
 * Context: anywhere but a signal handler. */
#ifndef INP_RETENTION_LEFTOVERS_H
#define INP_RETENTION_LEFTOVERS_H

#include "output/output.h"

/* This is the state in which a cleaning has left the directories. */
typedef struct inp_leftovers {
    uint64_t allowance; /* With no output, the tree's recordings may have this many bytes. */
    bool is_tight;      /* The usage is near its limit, so `allowance` is soon out of date. */
    bool is_unfinished; /* Some work was put off at the deadline. */
} inp_leftovers;

/* Salvages the live files in the other parts of the same file, or in the other temporary
 * directories. It removes the oldest temporary directories, if they are too many or too large. The
 * deadline is on the monotonic clock. */
inp_leftovers inp_leftovers_clean(const inp_output *output, uint64_t deadline);

#endif
