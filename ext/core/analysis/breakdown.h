/* Adds up sites in every sample type, and their wall time in each thread state. Context: anywhere
 * but a signal handler. */
#ifndef INP_ANALYSIS_BREAKDOWN_H
#define INP_ANALYSIS_BREAKDOWN_H

#include "profile/model.h"

/* A breakdown is an amount of every sample type, with its wall time by state. */
typedef struct inp_breakdown {
    inp_values values;
    int64_t states[INP_STATE_COUNT];
} inp_breakdown;

/* Adds one breakdown to another. */
void inp_breakdown_add(inp_breakdown *sum, const inp_breakdown *more);

/* Adds one site's amounts to a breakdown. */
void inp_breakdown_add_site(inp_breakdown *sum, const inprof_profile *profile, uint32_t site);

/* Returns the breakdown of some sites. */
inp_breakdown inp_breakdown_of(const inprof_profile *profile, inp_site_list sites);

/* Returns whether the profile's wall time has thread states. Another profiler's may have none. */
bool inp_has_states(const inprof_profile *profile);

#endif
