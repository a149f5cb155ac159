/* What a descriptor can show. Context: anywhere but a signal handler. */
#ifndef INP_TERMINAL_TERMINAL_H
#define INP_TERMINAL_TERMINAL_H

#include <stdbool.h>

/* This describes a terminal. It is all zero for a pipe or a file. */
typedef struct inp_terminal {
    unsigned width;
    bool has_controls; /* The terminal can redraw a line. */
    bool has_color;    /* The terminal has controls, and NO_COLOR is not set. */
} inp_terminal;

/* Describes the terminal that the descriptor leads to. */
inp_terminal inp_terminal_at(int fd);

/* Returns whether the locale is UTF-8. It reads the environment, since setlocale would change the
 * host's. */
bool inp_locale_is_utf8(void);

#endif
