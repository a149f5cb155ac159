/* The causes for which an amount has no stack. Context: any. */
#ifndef INP_SCHEMA_CAUSES_H
#define INP_SCHEMA_CAUSES_H

#include "inprof/common.h"

/* This is why a gap has no stack. Live files store these numbers, so a new cause goes last. */
typedef enum inp_cause {
    INP_CAUSE_NATIVE,   /* A native thread ran without a timer. Its time is shown, and not lost. */
    INP_CAUSE_RING,     /* The thread's ring was full. */
    INP_CAUSE_NAMES,    /* The name log was full. */
    INP_CAUSE_STACK,    /* The interpreter was halfway through changing its stack. */
    INP_CAUSE_SIGNAL,   /* The thread blocked the signal, or could not be given a timer. */
    INP_CAUSE_DISK,     /* The recording could not be written. */
    INP_CAUSE_MAX_SIZE, /* The oldest part of the recording was removed. */
    INP_CAUSE_REMOVED,  /* Another program removed, moved or truncated a part of the recording. */
    INP_CAUSE_COUNT
} inp_cause;

/* These are the causes' names in recordings and statistics. */
extern const char *const inp_cause_names[INP_CAUSE_COUNT];

#endif
