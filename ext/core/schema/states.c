#include "schema/states.h"

const char *const inp_state_labels[INP_STATE_COUNT] = {
    [INP_STATE_NONE] = "",     [INP_STATE_RUNNING] = "running", [INP_STATE_WAITING] = "waiting",
    [INP_STATE_LOCK] = "lock", [INP_STATE_AWAIT] = "waiting",
};
