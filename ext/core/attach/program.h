/* What an executable file is, as far as that decides how it can be sampled.
 * Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_PROGRAM_H
#define INP_ATTACH_PROGRAM_H

#include <stdbool.h>

/* This describes an executable. Every field is zero if the file cannot be read. */
typedef struct inp_program {
    bool is_static;
    bool is_privileged;  /* It is setuid or setgid to another, so the loader ignores LD_PRELOAD. */
    bool is_interpreter; /* It is Python or Ruby itself, or a script for one. */
    bool is_frozen;      /* PyInstaller has built it. */
    int major, minor;    /* This is the version of a frozen program's Python. */
} inp_program;

/* Describes the executable at `path`. */
void inp_program_inspect(const char *path, inp_program *program);

/* This says which interpreter a process runs. */
typedef enum inp_language { INP_OTHER_LANGUAGE, INP_PYTHON, INP_RUBY } inp_language;

/* Returns the language that the name of an executable or a library implies. Sets the version if the
 * name has one. */
inp_language inp_language_of(const char *path, int *major, int *minor);

#endif
