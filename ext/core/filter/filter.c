#include "filter/filter.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "profile/losses.h"

typedef struct copier {
    const inprof_profile *input;
    inprof_profile *into;
    bool *is_kept;    /* for each site */
    uint32_t *stacks; /* for each node */
    int64_t since, until;
    inp_sample_type count; /* It counts the samples of the type that is shown. */
    uint64_t truncated;    /* the marker may be hidden, and the count must not be */
} copier;

static void add_event(copier *self, int64_t time, inp_site site, const inp_weight *weight) {
    if (self->input->totals_only)
        inp_profile_add_event(self->into, time, site, weight);
    else
        inp_profile_add_event_within(self->into, time, site, weight, self->since,
                                     self->until ? self->until : INT64_MAX);
}

/* A snapshot of which the filter keeps nothing must still take the place of the one before it. */
static void drop_event(copier *self, int64_t time, inp_site site, const inp_weight *weight) {
    const inp_snapshots *snapshots = &self->into->snapshots;
    if (!inp_snapshots_include(snapshots, &weight->values, site.gap)) return;
    int64_t latest = inp_snapshots_time(snapshots, inp_thread_at(self->into, site.thread)->process);
    if (latest && latest < time)
        add_event(self, time, (inp_site){site.thread, .stack = INP_NODE_NATIVE},
                  &(inp_weight){.cause = INP_NOT_A_GAP});
}

static void copy_event(copier *self, int64_t time, uint32_t index, const inp_weight *weight) {
    inp_site site = *inp_site_at(self->input, index);
    if (!self->is_kept[index]) {
        drop_event(self, time, site, weight);
        return;
    }
    bool is_truncated = INP_ITEMS(self->input->node_facts, inp_node_facts)[site.stack].truncated;
    const int64_t *taken = &self->into->event_sums.taken.of[self->count];
    int64_t before = *taken;
    site.stack = self->stacks[site.stack];
    add_event(self, time, site, weight);
    if (is_truncated) inp_count_up(&self->truncated, (uint64_t)(*taken - before));
}

static void copy_events(copier *self) {
    const inprof_profile *input = self->input;
    for (uint32_t i = 0; input->totals_only && i < input->sites.count; i++)
        copy_event(self, 0, i,
                   &(inp_weight){*inp_total_at(input, i), (int64_t)inp_site_at(input, i)->gap - 1});
    for (size_t i = 0; i < INP_COUNT(input->events, inp_event); i++) {
        const inp_event *event = INP_ITEMS(input->events, inp_event) + i;
        copy_event(self, event->time, event->site, inp_weight_at(input, event->weight));
    }
}

static void forget_seen_threads(inprof_profile *profile) {
    for (size_t i = 0; i < INP_COUNT(profile->threads, inp_profile_thread); i++)
        INP_ITEMS(profile->threads, inp_profile_thread)[i].seen = false;
}

static void describe(const inp_filter *filter, const inprof_profile *whole,
                     inp_selection *selection) {
    const inp_selection *earlier = &whole->selection;
    inp_buffer *text = &selection->text;
    inp_buffer_append(text, earlier->text.data, earlier->text.size);
    for (const inprof_tag *tag = filter->tags; tag < filter->tags + filter->tag_count; tag++) {
        inp_buffer_printf(text, "%s", text->size ? ", " : "");
        inp_buffer_append_repaired(text, tag->key);
        inp_buffer_printf(text, "=");
        inp_buffer_append_repaired(text, tag->value);
    }
    for (size_t i = 0; i < filter->option_count; i++) {
        if (strcmp(filter->options[i].name, "depth") == 0 && filter->depth > whole->deepest)
            continue;
        inp_buffer_printf(text, "%s%s ", text->size ? ", " : "", filter->options[i].name);
        inp_buffer_append_repaired(text, inp_text_of(filter->options[i].value));
    }
    selection->by_tags = earlier->by_tags || filter->tag_count > 0;
    selection->by_code = earlier->by_code;
    selection->whole = earlier->text.size ? earlier->whole : whole->total;
    selection->whole_lost = earlier->text.size ? earlier->whole_lost : inp_all_lost(whole);
}

static void narrow(const inp_filter *filter, const inprof_profile *whole, copier *self) {
    inprof_profile *into = self->into;
    self->count = inp_counter_of(inp_shown_sample_type(into));
    describe(filter, whole, &into->selection);
    inp_filter_sites(filter, whole, self->input, into, self->is_kept);
    inp_filter_stacks(filter, self->input, into, self->stacks);
    if (filter->tag_count || (inp_filter_has_times(filter) && !into->totals_only))
        forget_seen_threads(into);
    if (!into->failed) copy_events(self);
    if (into->sites.count > 0 || into->selection.matched_nothing || !inp_filter_has_times(filter))
        return;
    into->selection.matched_nothing = true;
    inp_profile_warn(into, "no sample is in that range of time; the profile runs from %s to %s",
                     inp_timestamp_of(whole->start).text,
                     inp_timestamp_of(whole->start + (int64_t)(whole->stats.duration / 1000)).text);
}

inprof_profile *inp_filter_apply(const inp_filter *filter, const inprof_profile *whole,
                                 const inprof_profile *input, inprof_error *error) {
    copier self = {.input = input};
    inp_selection selection = {0};
    if (!inp_filter_range(filter, whole, &self.since, &self.until, error) ||
        !inp_filter_type(filter, whole, &selection, error))
        return NULL;
    inprof_profile *into = self.into = inp_profile_new_like(input);
    self.is_kept = calloc(input->sites.count + 1, sizeof *self.is_kept);
    self.stacks = calloc(input->nodes.count, sizeof *self.stacks);
    bool good = into && self.is_kept && self.stacks;
    if (good) into->selection = selection;
    if (good) narrow(filter, whole, &self);
    free(self.is_kept);
    free(self.stacks);
    if (good && !into->selection.text.failed && inp_profile_finish(into, self.since, self.until)) {
        into->stats.truncated = self.truncated;
        return into;
    }
    inprof_profile_free(into);
    inp_fail_memory(error);
    return NULL;
}

inprof_profile *inprof_profile_filter(const inprof_profile *profile, const inprof_tag *tags,
                                      size_t tag_count, const inprof_option *options,
                                      size_t option_count, inprof_error *error) {
    /* C leaves even NULL + 0 undefined. */
    static const inprof_tag no_tags[1];
    static const inprof_option no_options[1];
    inp_filter filter = {tags ? tags : no_tags, tag_count, options ? options : no_options,
                         .option_count = option_count};
    if (!inp_filter_read(&filter, error)) return NULL;
    if (profile->totals_only && inp_filter_has_times(&filter)) {
        inp_fail(error, INPROF_BAD_STATE, "this profile holds totals, and no single samples");
        return NULL;
    }
    return inp_filter_apply(&filter, profile, profile, error);
}
