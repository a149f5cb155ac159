#include "profile/losses.h"

inp_type_set inp_loss_types(const inprof_profile *profile) {
    inp_type_set types = INP_TYPE_BIT(inp_type_set_main_count(profile->types));
    INP_EACH_TYPE (profile->types, type) {
        if (inp_counter_of(type) == type || inp_type_infos[type].is_uncounted)
            types |= INP_TYPE_BIT(type);
    }
    return types;
}

/* What went with whole files is known only as a number of the main samples. */
int64_t inp_lost_for(const inprof_profile *profile, inp_sample_type type, inp_cause cause) {
    if (cause < INP_CAUSE_MAX_SIZE) return profile->event_sums.lost[cause].of[type];
    bool is_known = type == inp_type_set_main_count(profile->types);
    return is_known ? (int64_t)inp_stats_lost(&profile->stats, cause) : 0;
}

inp_type_set inp_types_with_unknown_losses(const inprof_profile *profile) {
    const inp_counters *counters = &profile->stats.counters;
    inp_type_set types = 0;
    if (!counters->expired && !counters->removed) return 0;
    INP_EACH_TYPE (profile->types, type)
        types |= INP_TYPE_BIT(inp_counter_of(type));
    return types & profile->types & ~INP_TYPE_BIT(inp_type_set_main_count(profile->types));
}

inp_values inp_all_lost(const inprof_profile *profile) {
    inp_values lost = {0};
    inp_type_set types = inp_loss_types(profile);
    INP_EACH_TYPE (types, type) {
        for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++)
            lost.of[type] = inp_sum(lost.of[type], inp_lost_for(profile, type, cause));
    }
    return lost;
}
