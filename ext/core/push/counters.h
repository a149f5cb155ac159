/* What has become of the windows. Context: any. */
#ifndef INP_PUSH_COUNTERS_H
#define INP_PUSH_COUNTERS_H

#include <stdint.h>

/* A window of several requests has the fate of the worst, which is the later here. */
typedef enum inp_fate {
    INP_FATE_SENT,
    INP_FATE_UNCERTAIN, /* it went out whole, and no answer came */
    INP_FATE_REFUSED,
    INP_FATE_UNSENT, /* time, or the tries, ran out */
    INP_FATE_COUNT
} inp_fate;

static inline const char *inp_fate_name(inp_fate fate) {
    static const char *const names[INP_FATE_COUNT] = {"sent", "uncertain", "refused", "unsent"};
    return names[fate];
}

typedef struct inp_push_counters {
    uint64_t windows[INP_FATE_COUNT];
    uint64_t retries;
} inp_push_counters;

#endif
