/* Standard output for a command that runs until it is told to stop: the whole terminal, or else a
 * stream of pages. No signal that can be caught ends or stops the process with the terminal
 * changed. Context: anywhere but a signal handler; one screen at a time, and no inp_foreground
 * meanwhile. */
#ifndef INP_CLI_SAMPLING_SCREEN_H
#define INP_CLI_SAMPLING_SCREEN_H

#include <signal.h>
#include <termios.h>

#include "inprof/common.h"

typedef struct inp_screen {
    unsigned width, height; /* 0 unless it is whole */
    int ending_signal;      /* 0 until one has come */

    bool is_full_screen;
    bool is_taken; /* it is not, while the process is in the background */
    bool has_keys;
    struct termios settings_before;
    int signals; /* a pipe of those that we have caught */
    struct sigaction actions_before[NSIG];
} inp_screen;

/* Any other event is the byte of a key. */
enum { INP_SCREEN_QUIET = -1, INP_SCREEN_REDRAW = -2, INP_SCREEN_END = -3 };

/* `is_full_screen` needs a terminal that has controls. */
bool inp_screen_open(inp_screen *screen, bool is_full_screen, inprof_error *error);

/* Waits for at most `timeout` nanoseconds. */
int inp_screen_wait(inp_screen *screen, uint64_t timeout);

/* On a whole screen, the page replaces the last, and must fit. Fails if it cannot be written,
 * unless that is for a signal which inp_screen_wait will tell of. */
bool inp_screen_show(inp_screen *screen, inprof_text page, inprof_error *error);

/* Gives back the terminal and the signals. Raising `ending_signal` is left to the caller. */
void inp_screen_close(inp_screen *screen);

#endif
