/* The options of `inprof diff`, and the order of its steps.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXPORT_DIFF_H
#define INP_EXPORT_DIFF_H

#include "report/diff/views.h"

/* This is what a comparison is asked for, beside the options of its text writer. */
typedef struct inp_diff_request {
    inp_basis basis;
    double limit; /* This is the value of `fail-over`, or negative if there is none. */
} inp_diff_request;

/* Reads `per`, `shares` and `fail-over`, and ignores other options. */
bool inp_diff_request_read(inp_diff_request *request, const inprof_option *options, size_t count,
                           inprof_error *error);

/* Does what inprof_profile_diff does, with the page's options and notes kept apart. If the gate is
 * not passed, it still returns the text, and puts the reason in `error`. */
char *inp_diff_render(const inprof_profile *const profiles[INP_SIDES], const inprof_option *options,
                      size_t count, const inprof_option *save_options, size_t save_count,
                      inp_buffer *notes, inp_gate_result *gate, inprof_error *error);

#endif
