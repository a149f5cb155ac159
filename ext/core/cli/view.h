/* What the commands that print a view share. Context: anywhere but a signal handler. */
#ifndef INP_CLI_VIEW_H
#define INP_CLI_VIEW_H

#include "cli/input.h"

/* These are a command's own flags as options, with those that suit stdout. It points into itself.
 */
typedef struct inp_view_options {
    inprof_option list[INP_MOST_FLAGS + 4];
    size_t count;
    char width[16];
} inp_view_options;

/* Reads the call's flags from `first` on. Returns an exit status. */
int inp_view_options_read(const inp_call *call, size_t first, inp_view_options *options);

/* Prints and frees `text`, or reports `error` if that is NULL. Returns an exit status. */
int inp_view_print(char *text, const inprof_error *error);

/* A view renders a profile as text, for the caller to free(). */
typedef char *inp_view(const inprof_profile *profile, const inprof_option *options, size_t count,
                       inprof_error *error);

/* Loads the call's profiles and prints the view. Returns an exit status. */
int inp_view_run(const inp_call *call, inp_detail detail, inp_view *view);

#endif
