/* A bar on stderr for work that takes long. It shows only on a terminal that can redraw a line.
 * Context: anywhere but a signal handler; one thread at a time for each bar. */
#ifndef INP_TERMINAL_PROGRESS_H
#define INP_TERMINAL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct inp_progress {
    int64_t next_draw; /* nanoseconds of the monotonic clock */
    bool is_wanted;
    bool is_shown;
    bool has_blocks; /* and not ASCII alone */
} inp_progress;

/* The work is timed from this call. */
inp_progress inp_progress_begin(void);

/* An inp_load_progress, whose context is the bar. */
void inp_progress_show(uint64_t done, uint64_t total, void *bar);

/* For sampling of a set length, in nanoseconds. */
void inp_progress_show_time(inp_progress *bar, uint64_t done, uint64_t total);

/* Call it before anything else is printed. The bar may be shown again afterwards. */
void inp_progress_erase(inp_progress *bar);

#endif
