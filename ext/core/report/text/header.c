/* What was sampled, and how far the figures below it can be trusted. */
#include "base/text.h"
#include "profile/losses.h"
#include "report/text/numbers.h"
#include "report/text/unknown_lines.h"
#include "report/text/views.h"

static void put_counted(inp_buffer *out, const char *before, uint64_t count, const char *one,
                        const char *many) {
    inp_buffer_printf(out, "%s%s %s", before, inp_format_count(count).text,
                      count == 1 ? one : many);
}

/* Appends an amount with its type, as "3 samples" or "5.0 ms of await time". */
static void put_amount(inp_buffer *out, const inprof_profile *profile, inp_sample_type type,
                       int64_t amount) {
    bool is_main = type == inp_type_set_main_count(profile->types);
    const inp_type_info *info = &inp_type_infos[is_main ? INP_TYPE_SAMPLES : type];
    bool is_count = strcmp(info->unit, "count") == 0;
    bool is_singular = is_count && amount == 1 && inp_text_ends_with(inp_text_of(info->title), "s");
    inp_buffer_printf(out, "%s %s%.*s", inp_format_amount(type, amount).text, is_count ? "" : "of ",
                      (int)strlen(info->title) - is_singular, info->title);
}

static void put_lost(inp_buffer *out, const inprof_profile *profile, inp_sample_type type,
                     int64_t lost) {
    bool is_count = inp_type_infos[type].is_counter;
    int64_t all = inp_sum(lost, profile->event_sums.taken.of[type]);
    put_amount(out, profile, type, lost);
    if (is_count)
        inp_buffer_printf(out, ", %s", inp_format_share((uint64_t)lost, (uint64_t)all).text);
    const char *separator = " (";
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++) {
        int64_t part = inp_lost_for(profile, type, cause);
        if (part == 0) continue;
        inp_buffer_printf(out, "%s%s", separator, inp_cause_names[cause]);
        if (is_count) inp_buffer_printf(out, " %s", inp_format_count((uint64_t)part).text);
        separator = ", ";
    }
    inp_buffer_printf(out, ")");
}

void inp_view_losses(const inprof_profile *profile, inp_buffer *out) {
    inp_values lost = inp_all_lost(profile);
    inp_type_set types = inp_values_types(&lost);
    const char *separator = "";
    if (!types) inp_buffer_printf(out, "none");
    INP_EACH_TYPE (types, type) {
        inp_buffer_printf(out, "%s", separator);
        put_lost(out, profile, type, lost.of[type]);
        separator = ", and ";
    }
    types = inp_types_with_unknown_losses(profile);
    INP_EACH_TYPE (types, type)
        inp_buffer_printf(out, ", and the %s of the parts that are gone",
                          inp_type_infos[type].title);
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

static void put_states(header *self) {
    const inprof_profile *profile = self->profile;
    if (!profile->total.of[INP_TYPE_WALL] || !inp_has_states(profile)) return;
    inp_breakdown breakdown = inp_breakdown_of(profile, inp_all_sites(profile));
    inp_view_states(&breakdown, &self->text);
    end_line(self, "States", INP_PLAIN);
}

/* Most programs have no tasks, so await time is shown only if there is some. */
static void put_total(header *self, inp_sample_type type) {
    const inprof_profile *profile = self->profile;
    int64_t total = profile->total.of[type];
    if (!inp_type_infos[type].label || (type == INP_TYPE_AWAIT && !total)) return;
    inp_buffer_printf(&self->text, "%s", inp_format_amount(type, total).text);
    if (type == inp_type_set_main(profile->types) && !profile->has_imports) {
        put_counted(&self->text, " in ", profile->stats.processes, "process", "processes");
        put_counted(&self->text, ", ", profile->stats.threads, "thread", "threads");
    }
    if (type == INP_TYPE_AWAIT) inp_buffer_printf(&self->text, " in suspended tasks");
    end_line(self, inp_type_infos[type].label, INP_PLAIN);
    if (type == INP_TYPE_WALL) put_states(self);
}

static void put_totals(header *self) {
    inp_type_set types = self->profile->types;
    inp_sample_type main = inp_type_set_main(types);
    if (inp_type_is_timed(main)) {
        put_total(self, main);
        types &= ~INP_TYPE_BIT(main);
    }
    INP_EACH_TYPE (types, type)
        put_total(self, type);
}

static void put_samples(header *self) {
    const inp_stats *stats = &self->profile->stats;
    inp_sample_type count = inp_counter_of(inp_shown_sample_type(self->profile));
    if (!inp_type_set_has(self->profile->types, count) || !inp_type_infos[count].is_counter) return;
    inp_buffer_printf(&self->text, "%s", inp_format_count(stats->samples).text);
    if (stats->sampled_time)
        inp_buffer_printf(&self->text, " at %s Hz",
                          inp_format_count((uint64_t)(inp_stats_rate(stats) + 0.5)).text);
    if (stats->timer && inp_type_is_timed(count))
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

static void put_whole_losses(const inprof_profile *profile, inp_buffer *out) {
    const inp_values *lost = &profile->selection.whole_lost;
    inp_type_set types = inp_values_types(lost);
    const char *separator = out->size ? " here, " : "";
    INP_EACH_TYPE (types, type) {
        inp_buffer_printf(out, "%s", separator);
        put_amount(out, profile, type, lost->of[type]);
        separator = " and ";
    }
    inp_buffer_printf(out, " in the whole %s",
                      profile->selection.is_of_period ? "period" : "profile");
}

static void put_losses(header *self) {
    const inprof_profile *profile = self->profile;
    inp_values lost = inp_all_lost(profile);
    bool has_some = inp_values_types(&lost) != 0, has_more = false;
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        has_more |= profile->selection.whole_lost.of[type] > lost.of[type];
    if (has_some || !profile->has_imports) inp_view_losses(profile, &self->text);
    if (has_more) put_whole_losses(profile, &self->text);
    end_line(self, "Lost", has_some || has_more ? INP_YELLOW : INP_PLAIN);
}

static void put_selection(header *self) {
    const inp_selection *selection = &self->profile->selection;
    inp_sample_type type = inp_shown_sample_type(self->profile);
    int64_t kept = self->profile->total.of[type], whole = selection->whole.of[type];
    inp_buffer_append(&self->text, selection->text.data, selection->text.size);
    if (kept < whole)
        inp_buffer_printf(
            &self->text, " (%s of %s%s)", inp_format_share((uint64_t)kept, (uint64_t)whole).text,
            selection->is_of_period ? "this period's " : "", inp_format_amount(type, whole).text);
    else if (selection->is_of_period)
        inp_buffer_printf(&self->text, " (only this period was read)");
    end_line(self, "Filter", INP_PLAIN);
}

static void put_warnings(header *self) {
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
    put_warnings(&self);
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
        if (inp_site_shows(profile, site, inp_shown_sample_type(profile))) return true;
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
