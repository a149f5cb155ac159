#include "report/html/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_BUCKETS = 240,
    FEWEST_BUCKETS = 24, /* below this, they are not widened to save space */
    USUAL_CELLS = 400000,
    PERIODS_IN_A_BUCKET = 4, /* with fewer, the strip shows the timer and not the load */
    USUAL_RATE = 100
};

static void put_number(inp_buffer *out, uint64_t number) {
    char digits[13];
    size_t size = 0;
    for (; number >= 32; number >>= 5)
        digits[size++] = (char)('?' + 32 + (number & 31));
    digits[size++] = (char)('?' + number);
    inp_buffer_append(out, digits, size);
}

static void put_values(inp_buffer *out, inp_type_set types, const inp_values *values) {
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        if (inp_type_set_has(types, type)) put_number(out, (uint64_t)values->of[type]);
}

static uint32_t bucket_of(const inp_page_buckets *buckets, int64_t time) {
    return (uint32_t)((time - buckets->start) / buckets->width);
}

static bool is_snapshot(const inprof_profile *profile, const inp_event *event) {
    const inp_weight *weight = inp_weight_at(profile, event->weight);
    return inp_snapshots_include(&profile->snapshots, &weight->values,
                                 weight->cause != INP_NOT_A_GAP);
}

static bool is_span(const inprof_profile *profile, const inp_page_buckets *buckets,
                    const inp_event *event) {
    return is_snapshot(profile, event) ||
           (event->time - buckets->start) % buckets->width + inp_event_length(profile, event) >
               buckets->width;
}

static void count_cells(const inprof_profile *profile, inp_page_buckets *buckets,
                        uint32_t *last_seen) {
    memset(last_seen, 0xff, profile->sites.count * sizeof *last_seen);
    const inp_event *events = INP_ITEMS(profile->events, inp_event);
    buckets->cells = buckets->spans = 0;
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++) {
        if (is_span(profile, buckets, &events[i])) {
            buckets->spans++;
            continue;
        }
        uint32_t bucket = bucket_of(buckets, events[i].time);
        buckets->cells += last_seen[events[i].site] != bucket;
        last_seen[events[i].site] = bucket;
    }
}

/* 1, 2, 5, 10, 20... so that the ends of a range are round numbers. */
static int64_t next_width(int64_t width) {
    int64_t digit = width;
    while (digit >= 10)
        digit /= 10;
    return digit == 2 ? width / 2 * 5 : width * 2;
}

bool inp_page_buckets_choose(const inprof_profile *profile, inp_page_buckets *buckets) {
    *buckets = (inp_page_buckets){0};
    const inp_event *events = INP_ITEMS(profile->events, inp_event);
    size_t count = INP_COUNT(profile->events, inp_event);
    if (count == 0 || profile->has_imports || events[0].time < 0 || profile->start < 0) return true;
    uint32_t *last_seen = calloc(profile->sites.count, sizeof *last_seen);
    if (!last_seen) return false;
    buckets->start = events[0].time < profile->start ? events[0].time : profile->start;
    buckets->end = inp_sum(profile->start, (int64_t)(profile->stats.duration / 1000));
    int64_t last = inp_profile_last_time(profile);
    if (buckets->end < last) buckets->end = last;
    int64_t span = buckets->end - buckets->start;
    uint32_t rate = profile->stats.requested_rate ? profile->stats.requested_rate : USUAL_RATE;
    for (buckets->width = 1000;; buckets->width = next_width(buckets->width)) {
        if (span / buckets->width >= MOST_BUCKETS ||
            buckets->width < PERIODS_IN_A_BUCKET * 1000000 / rate)
            continue;
        buckets->count = (uint32_t)(span / buckets->width) + 1;
        count_cells(profile, buckets, last_seen);
        if (buckets->cells + buckets->spans <= USUAL_CELLS || buckets->count <= FEWEST_BUCKETS)
            break;
    }
    free(last_seen);
    return true;
}

static void put_stacks(inp_buffer *out, const inp_page_tables *tables) {
    const inp_page_frame *frames = INP_ITEMS(tables->frames.keys, inp_page_frame);
    put_number(out, tables->frames.count);
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        put_number(out, frames[i].shown);
        put_number(out, frames[i].line);
    }
    const inp_page_node *nodes = INP_ITEMS(tables->nodes, inp_page_node);
    size_t count = INP_COUNT(tables->nodes, inp_page_node);
    put_number(out, count);
    for (size_t i = 0; i < count;) {
        size_t end = i + 1;
        while (end < count && nodes[end].depth > nodes[end - 1].depth)
            end++;
        put_number(out, (i ? nodes[i - 1].depth : 0) + 1 - nodes[i].depth);
        put_number(out, end - i);
        for (; i < end; i++)
            put_number(out, nodes[i].frame);
    }
}

static void put_label_sets(inp_buffer *out, const inp_page_tables *tables) {
    put_number(out, tables->label_sets.count);
    for (uint32_t i = 0; i < tables->label_sets.count; i++) {
        inprof_text run = inp_table_key(&tables->label_sets, i);
        const inp_pair *pairs = (const inp_pair *)(const void *)run.data;
        put_number(out, run.size / sizeof *pairs);
        for (size_t at = 0; at < run.size / sizeof *pairs; at++) {
            put_number(out, pairs[at].key);
            put_number(out, pairs[at].value);
        }
    }
}

static void put_sites(inp_buffer *out, const inp_page_tables *tables) {
    const inp_page_site *sites = INP_ITEMS(tables->sites, inp_page_site);
    put_number(out, INP_COUNT(tables->sites, inp_page_site));
    for (size_t i = 0; i < INP_COUNT(tables->sites, inp_page_site); i++) {
        put_number(out, sites[i].node - (i ? sites[i - 1].node : 0));
        put_number(out, sites[i].labels);
        const inprof_profile *profile = tables->profiles[sites[i].side];
        /* Samples of something else must not count towards a comparison's noise. */
        bool counts = !tables->diff || inp_site_shows(profile, sites[i].index, tables->diff->type);
        put_values(out, tables->types,
                   counts ? inp_total_at(profile, sites[i].index) : &(inp_values){0});
    }
}

typedef struct cell {
    inp_values sum;
    uint32_t position; /* of its site in the page */
    bool is_touched;
} cell;

static void put_cells(inp_buffer *out, const inp_page_tables *tables,
                      const inp_page_buckets *buckets, cell *cells, uint32_t *touched) {
    const inprof_profile *profile = tables->profiles[0];
    for (uint32_t i = 0; i < profile->sites.count; i++)
        cells[INP_ITEMS(tables->sites, inp_page_site)[i].index].position = i;
    const inp_event *event = INP_ITEMS(profile->events, inp_event);
    const inp_event *end = event + INP_COUNT(profile->events, inp_event);
    for (uint32_t bucket = 0; bucket < buckets->count; bucket++) {
        size_t count = 0;
        for (; event < end && bucket_of(buckets, event->time) == bucket; event++) {
            if (is_span(profile, buckets, event)) continue;
            cell *into = &cells[event->site];
            if (!into->is_touched) touched[count++] = event->site;
            into->is_touched = true;
            inp_values_add(&into->sum, &inp_weight_at(profile, event->weight)->values);
        }
        put_number(out, count);
        for (size_t i = 0; i < count; i++) {
            cell *full = &cells[touched[i]];
            put_number(out, full->position);
            put_values(out, tables->types, &full->sum);
            *full = (cell){.position = full->position};
        }
    }
}

/* Returns the length of each span, in order, for the caller to free. NULL if memory ran out. */
static int64_t *measure_spans(const inprof_profile *profile, const inp_page_buckets *buckets) {
    struct later {
        int64_t time, next_time; /* These are of the process's snapshot, and of the one after. */
    } *processes = calloc(profile->process_ids.count + 1, sizeof *processes);
    int64_t *lengths = processes ? calloc(buckets->spans + 1, sizeof *lengths) : NULL;
    int64_t past_end = inp_sum(buckets->end, buckets->width);
    for (size_t i = INP_COUNT(profile->events, inp_event), span = buckets->spans;
         lengths && i-- > 0;) {
        const inp_event *event = INP_ITEMS(profile->events, inp_event) + i;
        if (!is_span(profile, buckets, event)) continue;
        lengths[--span] = inp_event_length(profile, event);
        if (!is_snapshot(profile, event)) continue;
        struct later *own =
            &processes[inp_thread_at(profile, inp_site_at(profile, event->site)->thread)->process];
        if (own->time != event->time) *own = (struct later){event->time, own->time};
        lengths[span] = (own->next_time ? own->next_time : past_end) - event->time;
    }
    free(processes);
    return lengths;
}

static void put_spans(inp_buffer *out, const inp_page_tables *tables,
                      const inp_page_buckets *buckets, const cell *cells) {
    const inprof_profile *profile = tables->profiles[0];
    int64_t previous = buckets->start, *lengths = measure_spans(profile, buckets);
    out->failed |= !lengths;
    put_number(out, buckets->spans);
    for (size_t i = 0, span = 0; lengths && i < INP_COUNT(profile->events, inp_event); i++) {
        const inp_event *event = INP_ITEMS(profile->events, inp_event) + i;
        if (!is_span(profile, buckets, event)) continue;
        put_number(out, cells[event->site].position);
        put_number(out, (uint64_t)(event->time - previous));
        put_number(out, (uint64_t)lengths[span++]);
        put_values(out, tables->types, &inp_weight_at(profile, event->weight)->values);
        previous = event->time;
    }
    free(lengths);
}

void inp_page_put_numbers(inp_buffer *out, const inp_page_tables *tables,
                          const inp_page_buckets *buckets) {
    put_stacks(out, tables);
    put_label_sets(out, tables);
    put_sites(out, tables);
    put_number(out, buckets->count);
    if (buckets->count == 0) return;
    cell *cells = calloc(tables->profiles[0]->sites.count, sizeof *cells);
    uint32_t *touched = calloc(tables->profiles[0]->sites.count, sizeof *touched);
    if (cells && touched) {
        put_cells(out, tables, buckets, cells, touched);
        put_spans(out, tables, buckets, cells);
    } else {
        out->failed = true;
    }
    free(cells);
    free(touched);
}
