/* The parts of `inprof report`. Each appends lines to `out`, and sets its `failed` if memory ran
 * out. Context: anywhere but a signal handler. */
#ifndef INP_REPORT_VIEWS_H
#define INP_REPORT_VIEWS_H

#include "profile/model.h"

void inp_view_header(const inprof_profile *profile, inp_buffer *out);

/* "none", or their number and causes, with no end of line. */
void inp_view_losses(const inp_stats *stats, inp_buffer *out);

/* These two need a profile that is not empty. */
void inp_view_functions(const inprof_profile *profile, inp_buffer *out);

/* Fails if no sample has the key. */
bool inp_view_by_label(const inprof_profile *profile, const char *key, inp_buffer *out,
                       inprof_error *error);

#endif
