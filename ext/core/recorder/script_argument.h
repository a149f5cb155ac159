/* Finds the script or module among an interpreter's arguments, by that interpreter's own syntax.
 * Context: any; nothing here allocates. */
#ifndef INP_RECORDER_SCRIPT_ARGUMENT_H
#define INP_RECORDER_SCRIPT_ARGUMENT_H

#include "inprof/common.h"

/* These are the programs whose syntax is known. */
typedef enum inp_interpreter { INP_NO_INTERPRETER, INP_PYTHON, INP_RUBY } inp_interpreter;

/* This is what an interpreter was told to run. Either part may be NULL. */
typedef struct inp_script {
    const char *flag; /* This is "-m" for a module, and "-c" or "-e" for code, which has no name. */
    const char *name; /* This points into the arguments. */
} inp_script;

/* Returns the interpreter that a file's name shows, such as python3.13t or ruby3.1. */
inp_interpreter inp_interpreter_named(const char *path);

/* Returns the script among the arguments. A NUL follows each, and the program is the first. An
 * unknown option might take the next argument as its value, so nothing is found after one. */
inp_script inp_script_among(inp_interpreter interpreter, inprof_text arguments);

#endif
