/* What an executable file is, as far as that decides how it can be sampled.
 * Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_PROGRAM_H
#define INP_ATTACH_PROGRAM_H

#include <stdbool.h>

/* All false if it cannot be read. */
typedef struct inp_program {
    bool is_static;
    bool is_privileged;  /* setuid or setgid to another, so that the loader ignores LD_PRELOAD */
    bool is_interpreter; /* Python or Ruby itself, or a script for one */
    bool is_frozen;      /* by PyInstaller */
    int major, minor;    /* of a frozen program's Python */
} inp_program;

void inp_program_inspect(const char *path, inp_program *program);

#endif
