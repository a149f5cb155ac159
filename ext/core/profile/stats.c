#include "profile/stats.h"

#include "base/buffer.h"

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e9;
}

uint64_t inp_stats_lost(const inp_stats *stats, inp_cause cause) {
    if (cause == INP_CAUSE_REMOVED) return stats->counters.removed;
    return cause == INP_CAUSE_MAX_SIZE ? stats->counters.expired : stats->lost[cause];
}

uint64_t inp_stats_all_lost(const inp_stats *stats) {
    uint64_t lost = 0;
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++)
        inp_count_up(&lost, inp_stats_lost(stats, cause));
    return lost;
}

double inp_stats_rate(const inp_stats *stats) {
    return stats->sampled_time ? (double)stats->samples / seconds(stats->sampled_time) : 0;
}

void inp_stats_visit(const inp_stats *stats, inprof_stat_visitor *visit, void *context) {
    const inprof_stat figures[] = {
        {.name = "samples", .count = stats->samples},
        {.name = "rate", .type = INPROF_STAT_REAL, .real = inp_stats_rate(stats)},
        {.name = "requested_rate", .count = stats->requested_rate},
        {.name = "timer", .type = INPROF_STAT_TEXT, .text = stats->timer},
        {.name = "threads", .count = stats->threads},
        {.name = "processes", .count = stats->processes},
        {.name = "missed", .count = stats->counters.missed},
        {.name = "duration", .type = INPROF_STAT_REAL, .real = seconds(stats->duration)},
        {.name = "cpu", .type = INPROF_STAT_REAL, .real = seconds(stats->cpu)},
        {.name = "overhead", .type = INPROF_STAT_REAL, .real = seconds(stats->counters.overhead)},
        {.name = "truncated", .count = stats->truncated},
        {.name = "tags_dropped", .count = stats->counters.tags_dropped},
        {.name = "tags_cut", .count = stats->counters.tags_cut},
        {.name = "throttled", .count = stats->counters.throttled},
        {.name = "error", .type = INPROF_STAT_TEXT, .text = stats->error},
        {.name = "mode", .type = INPROF_STAT_TEXT, .text = stats->mode},
        {.name = "wall", .type = INPROF_STAT_REAL, .real = seconds(stats->wall)},
        {.name = "caveat", .type = INPROF_STAT_TEXT, .text = stats->caveat},
    };
    for (size_t i = 0; i < INP_LENGTH(figures); i++)
        visit(&figures[i], context);
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++) {
        inprof_stat lost = {
            .group = "lost", .name = inp_cause_names[cause], .count = inp_stats_lost(stats, cause)};
        visit(&lost, context);
    }
}
