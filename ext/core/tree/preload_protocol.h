/* What the core and libinprof-preload.so agree on. Context: anywhere but a signal handler. */
#ifndef INP_TREE_PRELOAD_PROTOCOL_H
#define INP_TREE_PRELOAD_PROTOCOL_H

#include <stdbool.h>

/* This is the name of the library's file. */
#define INP_PRELOADED_LIBRARY "libinprof-preload.so"

/* A program is given the library only if its environment has this variable. Its value says what is
 * done about a Python that does not import inprof. */
#define INP_PRELOAD_VARIABLE "_INPROF_PRELOAD"

/* With this value, such a Python is sampled. */
#define INP_PRELOAD_SAMPLE "sample"

/* With this value, such a Python is only counted as unsampled. */
#define INP_PRELOAD_COUNT "count"

/* With this value, which `start` sets, the library only leads Rubies to their shim. It is given to
 * none but those, and to shells and their like. */
#define INP_PRELOAD_FOR_RUBY "ruby"

/* `inprof run --standby` has no tree file and writes no summary. With this value for that file's
 * variable, a program that is not sampled says so itself. */
#define INP_TREE_IS_STDERR "-"

/* This variable holds the directory of Ruby's shims. */
#define INP_RUBY_SHIMS_VARIABLE "_INPROF_RUBY_SHIMS"

/* The library's function of this name changes the caller's environment as its hooks would for
 * execvp(command), which must be the next exec. It is false if memory ran out. */
#define INP_PREPARE_COMMAND inprof_preload_prepare_command

/* This is that name for dlsym. */
#define INP_PREPARE_COMMAND_NAME "inprof_preload_prepare_command"

/* This is the type of INP_PREPARE_COMMAND. */
typedef bool inp_prepare_command(const char *command);

/* The library's function of this name has an interpreter that opened it call its exec hooks. It is
 * given the handle, which must never be closed. */
#define INP_REDIRECT_IMPORTS inprof_preload_redirect_imports

/* This is that name for dlsym. */
#define INP_REDIRECT_IMPORTS_NAME "inprof_preload_redirect_imports"

/* This is the type of INP_REDIRECT_IMPORTS. */
typedef void inp_redirect_imports(void *library);

#endif
