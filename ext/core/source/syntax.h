/* Tells source code from other files, and one language from another.
 * Context: anywhere but a signal handler. */
#ifndef INP_SOURCE_SYNTAX_H
#define INP_SOURCE_SYNTAX_H

#include "source/lines.h"

/* A syntax is a family of languages that are lexed and outlined alike. */
typedef enum inp_syntax {
    INP_SYNTAX_UNKNOWN, /* The file is not known to be source code. */
    INP_SYNTAX_PYTHON,
    INP_SYNTAX_CYTHON,
    INP_SYNTAX_RUBY,
    INP_SYNTAX_BRACES, /* This covers C, C++, Rust, Go and the like. */
    INP_SYNTAX_MARKUP, /* In a template, only what lies between ERB's marks is code. */
    INP_SYNTAX_OTHER,  /* Functions cannot be found in such code, as in Fortran or Haml. */
} inp_syntax;

/* Returns what follows the last slash of a path. */
inprof_text inp_base_name(inprof_text path);

/* Returns the syntax that a file's suffix implies, or a name such as `Rakefile`. */
inp_syntax inp_syntax_of_name(inprof_text name);

/* Returns the syntax that a script's `#!` line implies, or else a line that only Python or Ruby
 * would have. */
inp_syntax inp_syntax_of_script(const inp_lines *lines);

#endif
