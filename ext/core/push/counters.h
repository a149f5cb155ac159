/* The outcomes of pushing a window, and the counters of them.
 * Context: anywhere. */
#ifndef INP_PUSH_COUNTERS_H
#define INP_PUSH_COUNTERS_H

#include <stdint.h>

/* This is how the pushing of a window ended. They are in order from best to worst, and a window has
 * the worst outcome of its requests. Backlogs store these numbers. */
typedef enum inp_push_outcome {
    INP_PUSH_SENT,      /* The server has taken it. */
    INP_PUSH_UNCERTAIN, /* It was sent whole, and no response came. */
    INP_PUSH_REFUSED,   /* The server rejected it, or denied the last try. */
    INP_PUSH_UNSENT,    /* The time or the tries ran out. */
    INP_PUSH_OUTCOME_COUNT
} inp_push_outcome;

/* Returns the name that messages and statistics give an outcome. */
static inline const char *inp_push_outcome_name(inp_push_outcome outcome) {
    static const char *const names[INP_PUSH_OUTCOME_COUNT] = {"sent", "uncertain", "refused",
                                                              "unsent"};
    return names[outcome];
}

/* This counts a pusher's work. The uploader publishes these bytes in a file. */
typedef struct inp_push_counters {
    uint64_t windows[INP_PUSH_OUTCOME_COUNT]; /* This many windows have had each outcome. */
    uint64_t retries; /* This many tries were of a request that had failed before. */
} inp_push_counters;

#endif
