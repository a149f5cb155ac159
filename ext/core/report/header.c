/* What was sampled, and how far the figures below it can be trusted. */
#include "base/text.h"
#include "report/cells.h"
#include "report/views.h"

static void put_counted(inp_buffer *out, const char *before, uint64_t count, const char *one,
                        const char *many) {
    inp_buffer_printf(out, "%s%s %s", before, inp_cell_count(count).text, count == 1 ? one : many);
}

static void put_samples(const inp_stats *stats, inp_buffer *out) {
    inp_buffer_printf(out, "Samples    %s", inp_cell_count(stats->samples).text);
    if (stats->sampled_cpu)
        inp_buffer_printf(out, " at %s Hz",
                          inp_cell_count((uint64_t)(inp_stats_rate(stats) + 0.5)).text);
    if (stats->timer) {
        inp_buffer_printf(out, " (%s Hz asked, timer ", inp_cell_count(stats->requested_rate).text);
        inp_put_text(out, inp_text_of(stats->timer));
        inp_buffer_printf(out, ")");
    }
    inp_buffer_printf(out, "\n");
}

void inp_view_losses(const inp_stats *stats, inp_buffer *out) {
    uint64_t lost = 0;
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++)
        inp_count_up(&lost, inp_stats_lost(stats, cause));
    if (lost == 0) {
        inp_buffer_printf(out, "none");
        return;
    }
    put_counted(out, "", lost, "sample", "samples");
    inp_buffer_printf(out, ", %s", inp_cell_share(lost, lost + stats->samples).text);
    const char *separator = " (";
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++) {
        if (inp_stats_lost(stats, cause) == 0) continue;
        inp_buffer_printf(out, "%s%s %s", separator, inp_cause_names[cause],
                          inp_cell_count(inp_stats_lost(stats, cause)).text);
        separator = ", ";
    }
    inp_buffer_printf(out, ")");
}

void inp_view_header(const inprof_profile *profile, inp_buffer *out) {
    const inp_stats *stats = &profile->stats;
    inp_buffer_printf(out, "Duration   %s\n", inp_cell_time(stats->duration).text);
    inp_buffer_printf(out, "CPU time   %s", inp_cell_time(stats->cpu).text);
    put_counted(out, " in ", stats->processes, "process", "processes");
    put_counted(out, ", ", stats->threads, "thread\n", "threads\n");
    put_samples(stats, out);
    inp_buffer_printf(out, "Lost       ");
    inp_view_losses(stats, out);
    inp_buffer_printf(out, "\n");
    if (stats->counters.missed) {
        put_counted(out, "Missed     ", stats->counters.missed, "process", "processes");
        inp_buffer_printf(out, " that could not be sampled\n");
    }
    if (stats->truncated) {
        put_counted(out, "Truncated  ", stats->truncated, "stack", "stacks");
        inp_buffer_printf(out, " deeper than max_depth\n");
    }
    if (stats->counters.tags_dropped || stats->counters.tags_cut)
        inp_buffer_printf(out, "Tags       %s dropped, %s cut\n",
                          inp_cell_count(stats->counters.tags_dropped).text,
                          inp_cell_count(stats->counters.tags_cut).text);
    if (stats->error) {
        inp_buffer_printf(out, "Error      sampling ended early: ");
        inp_put_text(out, inp_text_of(stats->error));
        inp_buffer_printf(out, "\n");
    }
}
