/* The profiles that a call names, through the filters that it gives.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_INPUT_H
#define INP_CLI_INPUT_H

#include "cli/command.h"
#include "filter/filter.h"

/* This is how much of the samples a command needs. Each costs less memory than the next. */
typedef enum inp_detail {
    INP_DETAIL_STACKS,
    INP_DETAIL_LABELS,
    INP_DETAIL_FEW_SAMPLES, /* This keeps samples if there are few, and otherwise labels. */
    INP_DETAIL_SAMPLES
} inp_detail;

/* A command has these flags if it sets `takes_filters`. */
extern const inp_flag inp_filter_flags[];

/* This is the help for the filters. */
extern const char inp_input_help[];

/* Frees what inp_input_filter_read has allocated. */
void inp_input_filter_free(inp_filter *filter);

/* Reads the call's filters, and returns an exit status. Free the filter even after a failure. */
int inp_input_filter_read(const inp_call *call, inp_filter *filter);

/* Loads the paths through the call's filters, and prints the warnings. Returns an exit status. */
int inp_input_load(const inp_call *call, const char *const *paths, size_t count, inp_detail detail,
                   inprof_profile **profile);

/* Applies a filter, and returns an exit status. A filter that matches nothing is a failure. */
int inp_input_narrow(const inp_filter *filter, const inprof_profile *whole,
                     const inprof_profile *source, inprof_profile **profile);

#endif
