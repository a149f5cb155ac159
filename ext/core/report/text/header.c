/* What was sampled, and how far the figures below it can be trusted. */
#include "base/text.h"
#include "report/text/numbers.h"
#include "report/text/unknown_lines.h"
#include "report/text/views.h"

static void put_counted(inp_buffer *out, const char *before, uint64_t count, const char *one,
                        const char *many) {
    inp_buffer_printf(out, "%s%s %s", before, inp_format_count(count).text,
                      count == 1 ? one : many);
}

static void put_lost_samples(const inp_stats *stats, uint64_t lost, inp_buffer *out) {
    put_counted(out, "", lost, "sample", "samples");
    inp_buffer_printf(out, ", %s", inp_format_share(lost, lost + stats->samples).text);
    const char *separator = " (";
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++) {
        if (inp_stats_lost(stats, cause) == 0) continue;
        inp_buffer_printf(out, "%s%s %s", separator, inp_cause_names[cause],
                          inp_format_count(inp_stats_lost(stats, cause)).text);
        separator = ", ";
    }
    inp_buffer_printf(out, ")");
}

static void put_await_time(inp_buffer *out, uint64_t nanoseconds) {
    int64_t amount = nanoseconds < INT64_MAX ? (int64_t)nanoseconds : INT64_MAX;
    inp_buffer_printf(out, "%s of await time", inp_format_amount(INP_TYPE_AWAIT, amount).text);
}

static void put_lost_await(const inp_stats *stats, uint64_t lost, inp_buffer *out) {
    put_await_time(out, lost);
    const char *separator = " (";
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++) {
        if (stats->lost_await[cause] == 0) continue;
        inp_buffer_printf(out, "%s%s", separator, inp_cause_names[cause]);
        separator = ", ";
    }
    inp_buffer_printf(out, ")");
}

void inp_view_losses(const inp_stats *stats, inp_buffer *out) {
    uint64_t samples = inp_stats_all_lost(stats), await = inp_stats_all_lost_await(stats);
    if (!samples && !await) inp_buffer_printf(out, "none");
    if (samples) put_lost_samples(stats, samples, out);
    if (samples && await) inp_buffer_printf(out, ", and ");
    if (await) put_lost_await(stats, await, out);
}

typedef struct header {
    inp_text_writer *writer;
    const inprof_profile *profile;
    inp_buffer text; /* of the line that is being made */
} header;

static void end_line(header *self, const char *label, inp_style style) {
    inp_text_writer *writer = self->writer;
    writer->out.failed |= self->text.failed;
    if (self->text.size == 0) return;
    inp_text_writer_style(writer, INP_FAINT);
    inp_buffer_printf(&writer->out, "%-11s", label);
    inp_text_writer_style(writer, style);
    inp_text_writer_paragraph(writer, inp_buffer_text(&self->text));
    inp_buffer_clear(&self->text);
}

static void put_total(header *self, inp_sample_type column, const char *label) {
    const inprof_profile *profile = self->profile;
    if (!inp_type_set_have(profile->columns, column)) return;
    inp_buffer_printf(&self->text, "%s", inp_format_amount(column, profile->total.of[column]).text);
    if (column == inp_type_set_main(profile->columns) && !profile->has_imports) {
        put_counted(&self->text, " in ", profile->stats.processes, "process", "processes");
        put_counted(&self->text, ", ", profile->stats.threads, "thread", "threads");
    }
    if (column == INP_TYPE_AWAIT) inp_buffer_printf(&self->text, " in suspended tasks");
    end_line(self, label, INP_PLAIN);
}

static void put_totals(header *self) {
    const inprof_profile *profile = self->profile;
    put_total(self, INP_TYPE_WALL, "Wall time");
    if (profile->total.of[INP_TYPE_WALL] && inp_has_states(profile)) {
        inp_split split = inp_split_of(profile, inp_all_sites(profile));
        inp_view_states(&split, &self->text);
        end_line(self, "States", INP_PLAIN);
    }
    put_total(self, INP_TYPE_CPU, "CPU time");
    if (profile->total.of[INP_TYPE_AWAIT]) put_total(self, INP_TYPE_AWAIT, "Await time");
    put_total(self, INP_TYPE_ALLOC_OBJECTS, "Objects");
    put_total(self, INP_TYPE_ALLOC_SPACE, "Allocated");
}

static void put_samples(header *self) {
    const inp_stats *stats = &self->profile->stats;
    if (!inp_type_set_have(self->profile->columns, INP_TYPE_SAMPLES)) return;
    inp_buffer_printf(&self->text, "%s", inp_format_count(stats->samples).text);
    if (stats->sampled_time)
        inp_buffer_printf(&self->text, " at %s Hz",
                          inp_format_count((uint64_t)(inp_stats_rate(stats) + 0.5)).text);
    if (stats->timer && !inp_type_is_allocation(inp_type_set_main(self->profile->columns)))
        inp_buffer_printf(&self->text, " (%s Hz asked, timer %s)",
                          inp_format_count(stats->requested_rate).text, stats->timer);
    end_line(self, "Samples", INP_PLAIN);
    if (stats->counters.throttled)
        put_counted(&self->text,
                    "the rate was lowered while samples were dear: ", stats->counters.throttled,
                    "was not taken, and the others weigh more",
                    "were not taken, and the others weigh more");
    end_line(self, "Throttled", INP_YELLOW);
}

static void put_whole_losses(const inp_selection *selection, inp_buffer *out) {
    uint64_t samples = selection->whole_lost, await = selection->whole_lost_await;
    if (out->size) inp_buffer_printf(out, " here, ");
    if (samples) put_counted(out, "", samples, "sample", "samples");
    if (samples && await) inp_buffer_printf(out, " and ");
    if (await) put_await_time(out, await);
    inp_buffer_printf(out, " in the whole profile");
}

static void put_losses(header *self) {
    const inprof_profile *profile = self->profile;
    const inp_selection *selection = &profile->selection;
    uint64_t samples = inp_stats_all_lost(&profile->stats);
    uint64_t await = inp_stats_all_lost_await(&profile->stats);
    bool has_more = selection->whole_lost > samples || selection->whole_lost_await > await;
    if (samples || await || !profile->has_imports) inp_view_losses(&profile->stats, &self->text);
    if (has_more) put_whole_losses(selection, &self->text);
    end_line(self, "Lost", samples || await || has_more ? INP_YELLOW : INP_PLAIN);
}

static void put_selection(header *self) {
    const inp_selection *selection = &self->profile->selection;
    inp_sample_type column = inp_shown_sample_type(self->profile);
    int64_t kept = self->profile->total.of[column], whole = selection->whole.of[column];
    inp_buffer_append(&self->text, selection->text.data, selection->text.size);
    if (kept < whole)
        inp_buffer_printf(&self->text, " (%s of %s)",
                          inp_format_share((uint64_t)kept, (uint64_t)whole).text,
                          inp_format_amount(column, whole).text);
    end_line(self, "Filter", INP_PLAIN);
}

static void put_troubles(header *self) {
    const inp_stats *stats = &self->profile->stats;
    if (stats->counters.missed)
        put_counted(&self->text, "", stats->counters.missed, "process that could not be sampled",
                    "processes that could not be sampled");
    end_line(self, "Missed", INP_YELLOW);
    if (stats->truncated)
        put_counted(&self->text, "", stats->truncated, "stack deeper than max_depth",
                    "stacks deeper than max_depth");
    end_line(self, "Truncated", INP_YELLOW);
    if (stats->counters.tags_dropped || stats->counters.tags_cut)
        inp_buffer_printf(&self->text, "%s dropped, %s cut",
                          inp_format_count(stats->counters.tags_dropped).text,
                          inp_format_count(stats->counters.tags_cut).text);
    end_line(self, "Tags", INP_YELLOW);
    if (stats->caveat) inp_buffer_printf(&self->text, "%s", stats->caveat);
    end_line(self, "Caveat", INP_YELLOW);
    if (stats->error) inp_buffer_printf(&self->text, "sampling ended early: %s", stats->error);
    end_line(self, "Error", INP_RED);
}

void inp_view_header(inp_text_writer *writer, const inprof_profile *profile) {
    header self = {writer, .profile = profile};
    if (profile->stats.duration || !profile->has_imports)
        inp_buffer_printf(&self.text, "%s", inp_format_time(profile->stats.duration).text);
    end_line(&self, "Duration", INP_PLAIN);
    put_totals(&self);
    put_samples(&self);
    put_losses(&self);
    put_selection(&self);
    put_troubles(&self);
    if (writer->lines || writer->annotates) inp_view_unknown_lines(profile, &self.text);
    end_line(&self, "Lines", INP_YELLOW);
    inp_buffer_free(&self.text);
    inp_text_writer_end_line(writer);
}

void inp_view_emptiness(const inprof_profile *profile, inp_buffer *out) {
    if (profile->selection.matched_nothing)
        inp_buffer_printf(out, "The filter matches nothing.");
    else if (profile->sites.count == 0)
        inp_buffer_printf(out, "The profile is empty: it has no samples.");
    else
        inp_buffer_printf(out, "The profile has no %s.", inp_shown_type(profile)->title);
}

bool inp_view_has_samples(inp_text_writer *writer, const inprof_profile *profile) {
    for (uint32_t site = 0; site < profile->sites.count; site++)
        if (inp_workdir_shows(profile, site, inp_shown_sample_type(profile))) return true;
    bool is_filtered = profile->selection.matched_nothing;
    inp_buffer why = {0};
    inp_view_emptiness(profile, &why);
    writer->out.failed |= why.failed;
    if (is_filtered && !why.failed) why.data[why.size - 1] = ':'; /* the warnings follow */
    inp_text_writer_paragraph(writer, inp_buffer_text(&why));
    inp_buffer_free(&why);
    for (size_t i = 0; is_filtered && inprof_profile_warning(profile, i); i++)
        inp_text_writer_paragraph(writer, inp_text_of(inprof_profile_warning(profile, i)));
    return false;
}

bool inp_view_opening(inp_text_writer *writer, const inprof_profile *profile) {
    inp_view_header(writer, profile);
    return inp_view_has_samples(writer, profile);
}
