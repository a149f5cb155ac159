/* What some sites come to in every type, and their wall time in each state.
 * Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_BREAKDOWN_H
#define INP_ANALYSIS_BREAKDOWN_H

#include "profile/model.h"

typedef struct inp_breakdown {
    inp_values values;
    int64_t states[INP_STATE_COUNT];
} inp_breakdown;

void inp_breakdown_add(inp_breakdown *sum, const inp_breakdown *more);
void inp_breakdown_add_site(inp_breakdown *sum, const inprof_profile *profile, uint32_t site);
inp_breakdown inp_breakdown_of(const inprof_profile *profile, inp_site_list sites);

/* Another profiler's wall time may have none. */
bool inp_has_states(const inprof_profile *profile);

#endif
