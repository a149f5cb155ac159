/* What some sites come to in every type, and their wall time in each state.
 * Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_SPLIT_H
#define INP_ANALYSIS_SPLIT_H

#include "profile/model.h"

typedef struct inp_split {
    inp_values values;
    int64_t states[INP_STATE_COUNT];
} inp_split;

void inp_split_add(inp_split *sum, const inp_split *more);
void inp_split_add_site(inp_split *sum, const inprof_profile *profile, uint32_t site);
inp_split inp_split_of(const inprof_profile *profile, inp_site_list sites);

/* Another profiler's wall time may have none. */
bool inp_has_states(const inprof_profile *profile);

#endif
