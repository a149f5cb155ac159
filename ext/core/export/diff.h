/* The options of `inprof diff`, and the order of its steps.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXPORT_DIFF_H
#define INP_EXPORT_DIFF_H

#include "report/diff/views.h"

/* diff.c. What a call asks for, beside the options of its writer. */
typedef struct inp_diff_request {
    inp_basis basis;
    double limit; /* of `fail-over`; negative if there is none */
} inp_diff_request;

/* Reads `per` and `fail-over`, and passes over other options. */
bool inp_diff_request_read(inp_diff_request *request, const inprof_option *options, size_t count,
                           inprof_error *error);

/* It is inprof_profile_diff, with the options and the notes of the page kept apart. A gate that is
 * not passed still gives the text, and its reason in `error`. */
char *inp_diff_render(const inprof_profile *const profiles[INP_SIDES], const inprof_option *options,
                      size_t count, const inprof_option *save_options, size_t save_count,
                      inp_buffer *notes, inp_gate_result *gate, inprof_error *error);

#endif
