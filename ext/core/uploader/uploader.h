/* The process that pushes for a host which was started with `server`. It follows the tree's
 * recording, so neither a fork nor the network concerns the host. Context: a child of the monitor.
 */
#ifndef INP_UPLOADER_UPLOADER_H
#define INP_UPLOADER_UPLOADER_H

#include "uploader/state.h"

/* The monitor sends these bytes, besides the host's orders. */
enum {
    INP_MESSAGE_RESTART = 'l', /* at the next wait, so that another uploader can take over */
    INP_MESSAGE_RELEASE_STDERR = 'e'
};

/* This tells how far the uploader has come. */
typedef enum inp_uploader_stage {
    INP_UPLOADER_PUSHES,
    INP_UPLOADER_SERVES_ORPHANS, /* it has carried out the order of the first process */
    INP_UPLOADER_RESTARTS,
    INP_UPLOADER_IS_DONE
} inp_uploader_stage;

/* The uploader sends this to the monitor whenever it changes. */
typedef struct inp_uploader_report {
    inp_push_counters counters;
    inp_push_counters pending;    /* the part of that which the next uploader would count again */
    uint32_t stage;               /* an inp_uploader_stage */
    uint32_t has_released_stderr; /* of stderr */
} inp_uploader_report;

/* Sets up all that the uploader needs, in the monitor, so that a fault is an error at `start`. */
bool inp_uploader_prepare(inp_uploader *self, inprof_error *error);

/* Pushes until it is told to end, or the tree has ended. `socket` leads to the monitor. */
_Noreturn void inp_uploader_run(inp_uploader *self, int socket);

#endif
