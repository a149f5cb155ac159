#include "analysis/breakdown.h"

void inp_breakdown_add(inp_breakdown *sum, const inp_breakdown *more) {
    inp_values_add(&sum->values, &more->values);
    for (size_t i = 0; i < INP_STATE_COUNT; i++)
        sum->states[i] = inp_sum(sum->states[i], more->states[i]);
}

void inp_breakdown_add_site(inp_breakdown *sum, const inprof_profile *profile, uint32_t site) {
    inp_breakdown own = {.values = *inp_total_at(profile, site)};
    own.states[inp_site_at(profile, site)->state] = own.values.of[INP_TYPE_WALL];
    inp_breakdown_add(sum, &own);
}

inp_breakdown inp_breakdown_of(const inprof_profile *profile, inp_site_list sites) {
    inp_breakdown sum = {0};
    for (size_t i = 0; i < sites.count; i++)
        inp_breakdown_add_site(&sum, profile, inp_site_in(sites, i));
    return sum;
}

bool inp_has_states(const inprof_profile *profile) {
    if (!inp_type_set_has(profile->types, INP_TYPE_WALL)) return false;
    for (uint32_t site = 0; site < profile->sites.count; site++)
        if (inp_site_at(profile, site)->state) return true;
    return false;
}
