/* What the commands that print a view share. Context: anywhere but a signal handler. */
#ifndef INP_CLI_VIEW_H
#define INP_CLI_VIEW_H

#include "cli/input.h"

/* The command's own flags, as options, and what suits standard output. It points into itself. */
typedef struct inp_view_options {
    inprof_option list[INP_MOST_FLAGS + 4];
    size_t count;
    char width[16];
} inp_view_options;

/* This and the next two return an exit status. Flags before `first` are left out. */
int inp_view_options_read(const inp_call *call, size_t first, inp_view_options *options);

/* Prints and frees `text`, or else says what `error` holds. */
int inp_view_print(char *text, const inprof_error *error);

typedef char *inp_view(const inprof_profile *profile, const inprof_option *options, size_t count,
                       inprof_error *error);
int inp_view_run(const inp_call *call, inp_detail detail, inp_view *view);

#endif
