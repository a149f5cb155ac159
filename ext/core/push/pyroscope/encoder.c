#include "push/pyroscope/encoder.h"

#include <stdlib.h>

#include "base/text.h"
#include "formats/pprof/writer.h"
#include "push/pyroscope/request.h"
#include "push/pyroscope/series.h"

/* These keep a request within the server's limits, which are 16,000 samples, 1,000 frames, and 2 MB
 * for all the requests that are under way at once. */
enum { MOST_SAMPLES = 8000, MOST_FRAMES = 1000, MOST_BYTES = 800 << 10 };

/* This lasts from one window to the next. */
typedef struct encoder {
    const char *service;
    inp_series series;
} encoder;

/* This is the encoding of one window. */
typedef struct encoding {
    const inp_window *window;
    const char *service;
    inp_type_set types;    /* The requests carry these, which have one `push_name`. */
    inp_sample_type first; /* This is the first of `types`. */
    inp_pprof_excerpt excerpt;
    inp_buffer *requests;
} encoding;

/* Drops the middle of a stack that is too deep, since the server would cut off its leaf. */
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

/* The count of samples is pushed only beside CPU time, unless it is all that the process has. */
static inp_values values_to_push(const inp_window *window, uint32_t index) {
    const inp_process *process =
        process_of(window->profile, INP_ITEMS(window->sites.keys, uint32_t)[index]);
    inp_values values = INP_ITEMS(window->totals, inp_values)[index];
    if (!values.of[INP_TYPE_CPU] && process->types != INP_TYPE_BIT(INP_TYPE_SAMPLES))
        values.of[INP_TYPE_SAMPLES] = 0;
    return values;
}

static void add_to_total(inprof_profile *profile, inp_table *keys, inp_buffer *totals,
                         const void *key, const inp_values *values) {
    bool added = false;
    uint32_t index = inp_table_intern(keys, key, keys->key_size, &added);
    if (added) inp_buffer_append(totals, &(inp_values){0}, sizeof *values);
    if (totals->data && index < INP_COUNT(*totals, inp_values))
        inp_values_add(INP_ITEMS(*totals, inp_values) + index, values);
    else
        profile->failed = true;
}

/* Sites that differ only in labels which are left out become one sample. */
static void gather(const inp_window *window, inp_series *series, inp_table *keys,
                   inp_buffer *totals) {
    inprof_profile *profile = window->profile;
    inp_table labelled = {.key_size = sizeof(inp_site)};
    inp_buffer labels = {0};
    for (uint32_t i = 0; i < window->sites.count && !profile->failed; i++) {
        uint32_t site = INP_ITEMS(window->sites.keys, uint32_t)[i];
        inp_site key = *inp_site_at(profile, site);
        inp_pprof_place sample_key = {.stack = shortened(profile, key.stack)};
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
        sample_key.labels = INP_ITEMS(labels, uint32_t)[index];
        inp_values values = values_to_push(window, i);
        add_to_total(profile, keys, totals, &sample_key, &values);
    }
    inp_table_free(&labelled);
    inp_buffer_free(&labels);
}

static void add_request(const encoding *self, inp_buffer *pprof) {
    inp_buffer labels = {0}, body = {0};
    /* Without this label the server takes the amounts for running totals, and keeps their
     * differences. */
    if (!inp_type_is_timed(self->first))
        inp_pyroscope_request_put_label(&labels, "__delta__", "false");
    inp_pyroscope_request_put_label(&labels, "__name__", inp_type_infos[self->first].push_name);
    inp_pyroscope_request_put_label(&labels, "service_name", self->service);
    if (!inp_pyroscope_request_pack(&labels, pprof, &body) ||
        !inp_buffer_append(self->requests, &body, sizeof body)) {
        self->window->profile->failed = true;
        inp_buffer_free(&body);
    }
    inp_buffer_free(&labels);
}

/* Writes the samples in as many requests as the limits need. A size is known only once it is
 * written. */
static void add_requests(encoding *self, size_t count) {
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
        /* The server may take profiles of the same millisecond for copies. */
        excerpt->time += 1000000;
    }
    inp_buffer_free(&pprof);
}

static void encode_types(encoding *self, const inp_table *keys, const inp_buffer *totals) {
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
    for (uint32_t i = 0; i < keys->count; i++) {
        inp_pprof_sample sample = {INP_ITEMS(keys->keys, inp_pprof_place)[i],
                                   INP_ITEMS(*totals, inp_values) + i};
        inp_type_set types = inp_values_types(sample.values) & self->types;
        if (types) inp_buffer_append(&samples, &sample, sizeof sample);
        self->excerpt.types |= types;
    }
    window->profile->failed |= samples.failed;
    self->excerpt.samples = INP_ITEMS(samples, inp_pprof_sample);
    add_requests(self, INP_COUNT(samples, inp_pprof_sample));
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

bool inp_pyroscope_encode(void *context, const inp_window *window, inp_buffer *bodies) {
    encoder *own = context;
    inp_series *series = &own->series;
    inp_table keys = {.key_size = sizeof(inp_pprof_place)};
    inp_buffer totals = {0};
    inp_series_set_time(series, window->start);
    gather(window, series, &keys, &totals);
    encoding self = {window, own->service, .requests = bodies};
    for (; self.first < INP_TYPE_COUNT && keys.count && !window->profile->failed; self.first++) {
        self.types = types_pushed_with(self.first);
        if (self.types) encode_types(&self, &keys, &totals);
    }
    inp_table_free(&keys);
    inp_buffer_free(&totals);
    return !window->profile->failed;
}

void *inp_pyroscope_encoder_open(const inp_destination *destination) {
    encoder *self = malloc(sizeof *self);
    if (self) *self = (encoder){destination->service, {.asked_for = destination->labels}};
    return self;
}

void inp_pyroscope_encoder_close(void *context) {
    encoder *self = context;
    inp_series_free(&self->series);
    free(self);
}
