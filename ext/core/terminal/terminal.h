/* What a descriptor can show. Context: anywhere but a signal handler. */
#ifndef INP_TERMINAL_TERMINAL_H
#define INP_TERMINAL_TERMINAL_H

#include <stdbool.h>

/* All zero for a pipe or a file. */
typedef struct inp_terminal {
    unsigned width;
    bool has_controls; /* it can redraw a line */
    bool has_color;    /* and NO_COLOR is not set */
} inp_terminal;

inp_terminal inp_terminal_at(int fd);

/* By the environment, since setlocale would change the host's. */
bool inp_locale_is_utf8(void);

#endif
