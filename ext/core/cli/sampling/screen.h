/* Standard output for a command that runs until it is told to stop: the whole terminal, or else a
 * stream of pages. No signal that can be caught ends or stops the process with the terminal
 * changed. Context: anywhere but a signal handler; one screen at a time, and no inp_foreground
 * meanwhile. */
#ifndef INP_CLI_SAMPLING_SCREEN_H
#define INP_CLI_SAMPLING_SCREEN_H

#include <signal.h>
#include <termios.h>

#include "inprof/common.h"

/* A screen is standard output, with the terminal's and the signals' earlier state. */
typedef struct inp_screen {
    unsigned width, height; /* The size is 0 unless `is_full_screen` is set. */
    int ending_signal;      /* This is 0 until a signal that ends the process has come. */

    bool is_full_screen;
    bool is_taken; /* The terminal is in use. It is not while the process is in the background. */
    bool has_keys; /* Standard input is a terminal. */
    struct termios settings_before;
    int signals; /* The caught signals are read from this pipe. */
    struct sigaction actions_before[NSIG];
} inp_screen;

/* These are the events that are no keys. Any other event is the byte of a key. */
enum {
    INP_SCREEN_QUIET = -1,  /* Nothing has happened. */
    INP_SCREEN_REDRAW = -2, /* The page must be shown again. */
    INP_SCREEN_END = -3     /* A signal or a hang-up ends the command. */
};

/* Catches the signals and, with `is_full_screen`, takes the terminal, which must understand control
 * sequences. */
bool inp_screen_open(inp_screen *screen, bool is_full_screen, inprof_error *error);

/* Waits for at most `timeout` nanoseconds, and returns the event. */
int inp_screen_wait(inp_screen *screen, uint64_t timeout);

/* Shows a page. On a full screen it replaces the last, and must fit. It fails if the page cannot be
 * written, unless that is for a signal which inp_screen_wait will report. */
bool inp_screen_show(inp_screen *screen, inprof_text page, inprof_error *error);

/* Gives back the terminal and the signals. Raising `ending_signal` is left to the caller. */
void inp_screen_close(inp_screen *screen);

#endif
