/* Time by the values of one tag, or by process or thread. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/labels.h"
#include "report/cells.h"
#include "report/views.h"

enum { MOST_FUNCTIONS = 5 }; /* under each value */

/* One function's self time under one value. */
typedef struct entry {
    uint32_t value;
    uint32_t function;
    int64_t time;
} entry;

typedef struct breakdown {
    const inprof_profile *profile;
    inp_table values;     /* "" stands for the samples without the key */
    int64_t *value_times; /* this and `entries` have room for one item for each site */
    inp_table entry_keys;
    entry *entries;
    bool key_found;
} breakdown;

static bool add_site(breakdown *by, uint32_t site, const char *key) {
    const inprof_profile *profile = by->profile;
    inp_labels labels = inp_labels_of(profile, site);
    inprof_text text = {"", 0};
    for (inprof_tag label; !text.size && inp_labels_next(&labels, &label);)
        if (inp_text_is(label.key, key)) text = label.value;
    by->key_found |= text.size > 0;

    uint32_t value = inp_table_intern(&by->values, text.data, text.size, NULL);
    const uint32_t pair[] = {value,
                             inp_node_at(profile, inp_site_at(profile, site)->stack)->function};
    uint32_t index = inp_table_intern(&by->entry_keys, pair, sizeof pair, NULL);
    if (value == INP_NO_INDEX || index == INP_NO_INDEX) return false;
    int64_t time = inp_total_at(profile, site)->of[INP_COLUMN_CPU];
    by->value_times[value] = inp_sum(by->value_times[value], time);
    by->entries[index] = (entry){value, pair[1], inp_sum(by->entries[index].time, time)};
    return true;
}

static int compare_entries(const void *left, const void *right, void *context) {
    const entry *a = left, *b = right;
    const breakdown *by = context;
    if (by->value_times[a->value] != by->value_times[b->value])
        return by->value_times[a->value] > by->value_times[b->value] ? -1 : 1;
    if (a->value != b->value)
        return inp_text_compare(inp_table_key(&by->values, a->value),
                                inp_table_key(&by->values, b->value));
    if (a->time != b->time) return a->time > b->time ? -1 : 1;
    return inp_compare_functions(by->profile, a->function, b->function);
}

static void put_amount(const breakdown *by, int64_t time, inp_buffer *out) {
    inp_buffer_printf(out, "%6s %9s  ", inp_cell_share((uint64_t)time, by->profile->stats.cpu).text,
                      inp_cell_time((uint64_t)time).text);
}

static void put_value(const breakdown *by, const entry *entries, size_t count, inp_buffer *out) {
    inprof_text value = inp_table_key(&by->values, entries->value);
    put_amount(by, by->value_times[entries->value], out);
    inp_put_text(out, value.size ? value : inp_text_of("(none)"));
    inp_buffer_printf(out, "\n");
    size_t shown = count < MOST_FUNCTIONS ? count : MOST_FUNCTIONS, width = 0;
    for (size_t i = 0; i < shown; i++)
        width = inp_widen_for(by->profile, entries[i].function, width);
    for (size_t i = 0; i < shown; i++) {
        inp_buffer_printf(out, "%18s", "");
        put_amount(by, entries[i].time, out);
        inp_put_function(out, by->profile, entries[i].function, width);
    }
}

static void put_values(breakdown *by, const char *key, inp_buffer *out) {
    size_t count = by->entry_keys.count;
    qsort_r(by->entries, count, sizeof *by->entries, compare_entries, by);
    inp_buffer_printf(out, "%16s  ", "CPU time");
    inp_put_text(out, inp_text_of(key));
    inp_buffer_printf(out, ", and its hottest functions by self time\n");
    for (size_t at = 0, end = 0; at < count; at = end) {
        while (end < count && by->entries[end].value == by->entries[at].value)
            end++;
        put_value(by, by->entries + at, end - at, out);
    }
}

static bool fail_for_key(const inprof_profile *profile, const char *key, inprof_error *error) {
    inp_table keys = {0};
    inp_buffer list = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        inp_labels labels = inp_labels_of(profile, site);
        for (inprof_tag label; inp_labels_next(&labels, &label);) {
            bool added;
            if (inp_table_intern(&keys, label.key.data, label.key.size, &added) == INP_NO_INDEX)
                list.failed = true;
            if (added)
                inp_buffer_printf(&list, "%s%.*s", list.size ? ", " : "", (int)label.key.size,
                                  label.key.data);
        }
    }
    if (list.failed)
        inp_fail_memory(error);
    else
        inp_fail(error, INPROF_BAD_ARGUMENT, "no sample has the key '%.200s'; the keys are: %s",
                 key, list.data);
    inp_table_free(&keys);
    inp_buffer_free(&list);
    return false;
}

bool inp_view_by_label(const inprof_profile *profile, const char *key, inp_buffer *out,
                       inprof_error *error) {
    breakdown by = {.profile = profile,
                    .value_times = calloc(profile->sites.count, sizeof(int64_t)),
                    .entry_keys.key_size = 2 * sizeof(uint32_t),
                    .entries = calloc(profile->sites.count, sizeof(entry))};
    bool summed = by.value_times && by.entries, good = true;
    for (uint32_t site = 0; summed && site < profile->sites.count; site++)
        summed = add_site(&by, site, key);
    if (!summed)
        out->failed = true;
    else if (by.key_found)
        put_values(&by, key, out);
    else
        good = fail_for_key(profile, key, error);
    inp_table_free(&by.values);
    inp_table_free(&by.entry_keys);
    free(by.value_times);
    free(by.entries);
    return good;
}
