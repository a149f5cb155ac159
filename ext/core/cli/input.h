/* The profiles that a call names, through the filters that it gives.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_INPUT_H
#define INP_CLI_INPUT_H

#include "cli/command.h"
#include "filter/filter.h"

/* How much of the samples a command needs. Each costs less memory than the next. */
typedef enum inp_detail {
    INP_DETAIL_STACKS,
    INP_DETAIL_LABELS,
    INP_DETAIL_FEW_SAMPLES, /* the samples of a short recording, and the labels of a long one */
    INP_DETAIL_SAMPLES
} inp_detail;

extern const inp_flag inp_filter_flags[];
extern const char inp_input_help[];

void inp_input_filter_free(inp_filter *filter);

/* Each of these says what went wrong, and returns an exit status. Free the filter either way. */
int inp_input_filter_read(const inp_call *call, inp_filter *filter);
int inp_input_load(const inp_call *call, const char *const *paths, size_t count, inp_detail detail,
                   inprof_profile **profile);

/* As inp_filter_apply, but a filter that matches nothing is a failure. */
int inp_input_narrow(const inp_filter *filter, const inprof_profile *whole,
                     const inprof_profile *source, inprof_profile **profile);

#endif
