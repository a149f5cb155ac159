#include "schema/causes.h"

const char *const inp_cause_names[INP_CAUSE_COUNT] = {
    [INP_CAUSE_NATIVE] = "native",     [INP_CAUSE_RING] = "ring",       [INP_CAUSE_NAMES] = "names",
    [INP_CAUSE_STACK] = "stack",       [INP_CAUSE_SIGNAL] = "signal",   [INP_CAUSE_DISK] = "disk",
    [INP_CAUSE_MAX_SIZE] = "max_size", [INP_CAUSE_REMOVED] = "removed",
};
