/* What has become of the windows. Context: any. */
#ifndef INP_PUSH_COUNTERS_H
#define INP_PUSH_COUNTERS_H

#include <stdint.h>

/* A window of several requests has the outcome of the worst, which is the later here. */
typedef enum inp_push_outcome {
    INP_PUSH_SENT,
    INP_PUSH_UNCERTAIN, /* it went out whole, and no answer came */
    INP_PUSH_REFUSED,
    INP_PUSH_UNSENT, /* time, or the tries, ran out */
    INP_PUSH_OUTCOME_COUNT
} inp_push_outcome;

static inline const char *inp_push_outcome_name(inp_push_outcome outcome) {
    static const char *const names[INP_PUSH_OUTCOME_COUNT] = {"sent", "uncertain", "refused",
                                                              "unsent"};
    return names[outcome];
}

typedef struct inp_push_counters {
    uint64_t windows[INP_PUSH_OUTCOME_COUNT];
    uint64_t retries;
} inp_push_counters;

#endif
