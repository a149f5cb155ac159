/* The uploader: the process that pushes for a host which was started with `server`. It follows the
 * process tree's recording, so neither forks nor the network concern the host. Context: a child of
 * the monitor, unless a declaration says otherwise. */
#ifndef INP_UPLOADER_UPLOADER_H
#define INP_UPLOADER_UPLOADER_H

#include "uploader/state.h"

/* The monitor sends these control messages, besides passing on those of uploader/config.h. */
enum {
    /* The uploader is to exit between requests, so that a new one can run. */
    INP_MESSAGE_RESTART = 'l',
    INP_MESSAGE_RELEASE_STDERR = 'e' /* It is to close the stderr that it shares with the host. */
};

/* This tells how far the uploader has come. */
typedef enum inp_uploader_stage {
    INP_UPLOADER_PUSHES, /* It pushes for a tree whose root process has not said that it exits. */
    /* It has pushed the root's last window, and goes on for the others. */
    INP_UPLOADER_SERVES_ORPHANS,
    INP_UPLOADER_RESTARTS, /* It exits because of INP_MESSAGE_RESTART. */
    INP_UPLOADER_IS_DONE   /* It exits for good. */
} inp_uploader_stage;

/* The uploader sends this to the monitor whenever it changes. */
typedef struct inp_uploader_report {
    inp_push_counters counters;
    inp_push_counters pending; /* The next uploader would count this part of `counters` again. */
    uint32_t stage;            /* This is an inp_uploader_stage. */
    uint32_t has_released_stderr;
} inp_uploader_report;

/* Sets up all that the uploader needs. The monitor calls it, so that a failure is an error of
 * `start`. */
bool inp_uploader_prepare(inp_uploader *self, inprof_error *error);

/* Pushes until it is told to end or the tree has ended, and then exits. `socket` leads to the
 * monitor. */
_Noreturn void inp_uploader_run(inp_uploader *self, int socket);

#endif
