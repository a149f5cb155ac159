#include "push/window.h"

#include "base/text.h"
#include "formats/pprof/writer.h"
#include "push/pyroscope/request.h"

/* The server's are 16,000 samples, 1,000 frames, and 2 MB for all that is under way at once. */
enum { MOST_SAMPLES = 8000, MOST_FRAMES = 1000, MOST_BYTES = 800 << 10 };

typedef struct encoding {
    const inp_window *window;
    const char *service;
    inp_type_set types; /* The requests carry these, which have one `push_name`. */
    inp_sample_type first;
    inp_pprof_excerpt excerpt;
    inp_buffer *requests;
} encoding;

/* Returns the index of the key's total, which begins at 0. */
static uint32_t find_total(inprof_profile *profile, inp_table *keys, inp_buffer *totals,
                           const void *key) {
    bool added;
    uint32_t index = inp_table_intern(keys, key, keys->key_size, &added);
    profile->failed |= index == INP_NO_INDEX ||
                       (added && !inp_buffer_append(totals, &(inp_values){0}, sizeof(inp_values)));
    return index;
}

void inp_window_add(inp_window *window, uint32_t site, int64_t time, const inp_values *values) {
    inprof_profile *profile = window->profile;
    const inp_site *own = inp_site_at(profile, site);
    window->sites.key_size = sizeof site;
    window->snapshots.types = profile->snapshots.types;
    const inp_addend addend = {inp_thread_at(profile, own->thread)->process,
                               find_total(profile, &window->sites, &window->totals, &site), time,
                               values, own->gap != 0};
    if (profile->failed) return;
    profile->failed =
        !inp_snapshots_add(&window->snapshots, addend, INP_ITEMS(window->totals, inp_values), NULL);
}

void inp_window_add_watermark(inp_window *window, inp_watermark watermark) {
    if (!inp_buffer_append(&window->watermarks, &watermark, sizeof watermark))
        window->profile->failed = true;
}

/* The server would cut off the leaf, where the time is spent. */
static uint32_t shortened(inprof_profile *profile, uint32_t stack) {
    if (INP_ITEMS(profile->node_facts, inp_node_facts)[stack].depth <= MOST_FRAMES) return stack;
    enum { END = MOST_FRAMES / 2 };
    inp_node leaf_end[END];
    for (size_t i = 0; i < END - 1; i++, stack = inp_node_at(profile, stack)->caller)
        leaf_end[i] = *inp_node_at(profile, stack);
    leaf_end[END - 1] = (inp_node){
        .function = inp_profile_function(profile, (inp_function){.name = profile->truncated_name})};
    while (INP_ITEMS(profile->node_facts, inp_node_facts)[stack].depth > END)
        stack = inp_node_at(profile, stack)->caller;
    for (size_t i = END; i-- > 0 && !profile->failed;) {
        leaf_end[i].caller = stack;
        stack = inp_profile_node(profile, leaf_end[i]);
    }
    return stack;
}

static const inp_process *process_of(const inprof_profile *profile, uint32_t site) {
    return inp_process_at(profile,
                          inp_thread_at(profile, inp_site_at(profile, site)->thread)->process);
}

/* A count goes with CPU time, unless it is all that the process has. */
static inp_values values_to_push(const inp_window *window, uint32_t index) {
    const inp_process *process =
        process_of(window->profile, INP_ITEMS(window->sites.keys, uint32_t)[index]);
    inp_values values = INP_ITEMS(window->totals, inp_values)[index];
    if (!values.of[INP_TYPE_CPU] && process->columns != INP_TYPE_BIT(INP_TYPE_SAMPLES))
        values.of[INP_TYPE_SAMPLES] = 0;
    return values;
}

/* Sites that differ only in labels which are left out become one sample. */
static void gather(const inp_window *window, inp_series *series, inp_table *places,
                   inp_buffer *totals) {
    inprof_profile *profile = window->profile;
    inp_table labelled = {.key_size = sizeof(inp_site)};
    inp_buffer labels = {0};
    for (uint32_t i = 0; i < window->sites.count && !profile->failed; i++) {
        uint32_t site = INP_ITEMS(window->sites.keys, uint32_t)[i];
        inp_site key = *inp_site_at(profile, site);
        inp_pprof_place place = {.stack = shortened(profile, key.stack)};
        key.stack = 0;
        bool added;
        uint32_t index = inp_table_intern(&labelled, &key, sizeof key, &added);
        if (added)
            inp_buffer_append(&labels, &(uint32_t){inp_series_of(series, profile, site)},
                              sizeof(uint32_t));
        if (!labels.data || index >= INP_COUNT(labels, uint32_t)) {
            profile->failed = true;
            break;
        }
        place.labels = INP_ITEMS(labels, uint32_t)[index];
        inp_values values = values_to_push(window, i);
        uint32_t total = find_total(profile, places, totals, &place);
        if (!profile->failed) inp_values_add(INP_ITEMS(*totals, inp_values) + total, &values);
    }
    inp_table_free(&labelled);
    inp_buffer_free(&labels);
}

static void add_request(const encoding *self, inp_buffer *pprof) {
    inp_buffer labels = {0}, body = {0};
    /* Or the server takes allocations for totals since the start, and keeps their differences. */
    if (!inp_type_is_timed(self->first)) inp_request_put_label(&labels, "__delta__", "false");
    inp_request_put_label(&labels, "__name__", inp_type_infos[self->first].push_name);
    inp_request_put_label(&labels, "service_name", self->service);
    if (!inp_request_pack(&labels, pprof, &body) ||
        !inp_buffer_append(self->requests, &body, sizeof body)) {
        self->window->profile->failed = true;
        inp_buffer_free(&body);
    }
    inp_buffer_free(&labels);
}

/* The size of a part is known only once it is written. */
static void split(encoding *self, size_t count) {
    inp_pprof_excerpt *excerpt = &self->excerpt;
    inp_buffer pprof = {0};
    for (size_t tried = MOST_SAMPLES; count > 0 && !self->window->profile->failed;) {
        excerpt->count = count < tried ? count : tried;
        inp_buffer_clear(&pprof);
        self->window->profile->failed |=
            !inp_write_pprof_excerpt(self->window->profile, excerpt, MOST_BYTES, &pprof);
        if (pprof.size > MOST_BYTES && excerpt->count > 1) {
            tried = excerpt->count / 2;
            continue;
        }
        if (pprof.size < MOST_BYTES / 2 && 2 * tried <= MOST_SAMPLES) tried *= 2;
        add_request(self, &pprof);
        excerpt->samples += excerpt->count;
        count -= excerpt->count;
        excerpt->time += 1000000; /* the server may take profiles of one millisecond for copies */
    }
    inp_buffer_free(&pprof);
}

static void encode_kind(encoding *self, const inp_table *places, const inp_buffer *totals) {
    const inp_window *window = self->window;
    uint32_t rate = process_of(window->profile, *INP_ITEMS(window->sites.keys, uint32_t))->rate;
    bool is_timed = inp_type_is_timed(self->first);
    self->excerpt = (inp_pprof_excerpt){
        .period_name = is_timed ? inp_mode_infos[inp_type_infos[self->first].mode].name : "space",
        .period_unit = is_timed ? "nanoseconds" : "bytes",
        .period = rate && is_timed ? 1000000000 / rate : 1,
        .time = window->start * 1000,
        .duration = (window->end - window->start) * 1000};
    inp_buffer samples = {0};
    for (uint32_t i = 0; i < places->count; i++) {
        inp_pprof_sample sample = {INP_ITEMS(places->keys, inp_pprof_place)[i],
                                   INP_ITEMS(*totals, inp_values) + i};
        inp_type_set columns = inp_values_types(sample.values) & self->types;
        if (columns) inp_buffer_append(&samples, &sample, sizeof sample);
        self->excerpt.columns |= columns;
    }
    window->profile->failed |= samples.failed;
    self->excerpt.samples = INP_ITEMS(samples, inp_pprof_sample);
    split(self, INP_COUNT(samples, inp_pprof_sample));
    inp_buffer_free(&samples);
}

/* Returns the types that are pushed under the same name as `first`, unless an earlier one is. */
static inp_type_set types_pushed_with(inp_sample_type first) {
    const char *name = inp_type_infos[first].push_name;
    inp_type_set types = 0;
    for (inp_sample_type type = 0; name && type < INP_TYPE_COUNT; type++) {
        const char *other = inp_type_infos[type].push_name;
        if (!other || strcmp(name, other) != 0) continue;
        if (type < first) return 0;
        types |= INP_TYPE_BIT(type);
    }
    return types;
}

bool inp_window_encode(const inp_window *window, const char *service, inp_series *series,
                       inp_buffer *requests) {
    inp_table places = {.key_size = sizeof(inp_pprof_place)};
    inp_buffer totals = {0};
    inp_series_set_time(series, window->start);
    gather(window, series, &places, &totals);
    encoding self = {window, service, .requests = requests};
    for (; self.first < INP_TYPE_COUNT && places.count && !window->profile->failed; self.first++) {
        self.types = types_pushed_with(self.first);
        if (self.types) encode_kind(&self, &places, &totals);
    }
    inp_table_free(&places);
    inp_buffer_free(&totals);
    return !window->profile->failed;
}

void inp_window_free(inp_window *window) {
    inp_table_free(&window->sites);
    inp_buffer_free(&window->totals);
    inp_buffer_free(&window->watermarks);
    inp_snapshots_free(&window->snapshots);
}
