/* Ten seconds of samples, and the requests that carry them to a Pyroscope server.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_PUSH_WINDOW_H
#define INP_PUSH_WINDOW_H

#include "push/pyroscope/series.h"

/* How far a window takes one process, by its place in the checkpoint. */
typedef struct inp_watermark {
    uint32_t entry;
    int64_t time;
} inp_watermark;

/* Set `profile` and `start`, and zero the rest. Running out of memory sets the profile's `failed`.
 */
typedef struct inp_window {
    inprof_profile *profile; /* which gains stacks and tag sets */
    int64_t start, end;      /* microseconds since the Unix epoch */
    inp_table sites;         /* uint32_t */
    inp_buffer totals;       /* inp_values for each of them */
    inp_snapshots snapshots;
    inp_buffer watermarks; /* inp_watermark */
} inp_window;

/* Adds amounts that were measured at `time`. Of snapshots, a window keeps each process's last. */
void inp_window_add(inp_window *window, uint32_t site, int64_t time, const inp_values *values);

void inp_window_add_watermark(inp_window *window, inp_watermark watermark);

/* Appends an inp_buffer for each request: gzipped, with one profile, and within the server's
 * limits. The caller frees them, even if memory ran out. */
bool inp_window_encode(const inp_window *window, const char *service, inp_series *series,
                       inp_buffer *requests);

void inp_window_free(inp_window *window);

#endif
