/* A bar on stderr for work that takes long. It shows only on a terminal that can redraw a line.
 * Context: anywhere but a signal handler; one thread at a time for each bar. */
#ifndef INP_TERMINAL_PROGRESS_H
#define INP_TERMINAL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* This is a progress bar. */
typedef struct inp_progress {
    int64_t
        next_draw;  /* It is not drawn before this time of the monotonic clock, in nanoseconds. */
    bool is_wanted; /* This is false if stderr cannot redraw a line. */
    bool is_shown;
    bool has_blocks; /* The bar may use block characters, and not ASCII alone. */
} inp_progress;

/* Returns a bar for work that begins with this call. It shows only after half a second. */
inp_progress inp_progress_begin(void);

/* Shows how many bytes have been read. It is an inp_load_progress, whose context is the bar. */
void inp_progress_show(uint64_t done, uint64_t total, void *bar);

/* Shows how much of a set time of sampling has passed, in nanoseconds. */
void inp_progress_show_time(inp_progress *bar, uint64_t done, uint64_t total);

/* Erases the bar, which must be done before anything else is printed. It may be shown again. */
void inp_progress_erase(inp_progress *bar);

#endif
