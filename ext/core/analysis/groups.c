#include "analysis/groups.h"

#include <stdlib.h>

#include "base/text.h"
#include "profile/labels.h"

enum { MOST_LIST_BYTES = 500, MOST_ITEM_BYTES = 100 };

/* Shorter keys that differ in a letter are different words, and longer ones are no one's typing. */
enum { SHORTEST_MISSPELT = 4, LONGEST_MISSPELT = 64 };

static int compare_groups(const void *left, const void *right) {
    const inp_group *a = left, *b = right;
    if (a->total != b->total) return a->total > b->total ? -1 : 1;
    if (a->shows != b->shows) return a->shows ? -1 : 1;
    return inp_text_compare(a->value, b->value);
}

static void assign_sites(const inprof_profile *profile, const uint32_t *group_of,
                         inp_groups *groups) {
    for (uint32_t site = 0; site < profile->sites.count; site++)
        groups->list[group_of[site]].sites.count++;
    const uint32_t *next = groups->sites;
    for (uint32_t i = 0; i < groups->count; i++) {
        inp_group *group = &groups->list[i];
        size_t count = group->sites.count;
        *group = (inp_group){.value = inp_table_key(&groups->values, i), .sites = {next, 0}};
        groups->has_key |= group->value.size > 0;
        next += count;
    }
    inp_sample_type type = inp_shown_sample_type(profile);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        inp_group *group = &groups->list[group_of[site]];
        groups->sites[(size_t)(group->sites.indexes - groups->sites) + group->sites.count++] = site;
        group->total = inp_sum(group->total, inp_total_at(profile, site)->of[type]);
        if (group->shows || !inp_site_shows(profile, site, type)) continue;
        group->shows = true;
        groups->shown++;
    }
}

bool inp_groups_make(const inprof_profile *profile, inprof_text key, inp_groups *groups) {
    *groups = (inp_groups){.sites = calloc(profile->sites.count + 1, sizeof(uint32_t))};
    uint32_t *group_of = calloc(profile->sites.count + 1, sizeof *group_of);
    bool good = groups->sites && group_of;
    for (uint32_t site = 0; good && site < profile->sites.count; site++) {
        inp_labels labels = inp_labels_of(profile, site);
        inprof_text value = inp_labels_find(&labels, key);
        group_of[site] = inp_table_intern(&groups->values, value.data, value.size, NULL);
        good = group_of[site] != INP_NO_INDEX;
    }
    if (good) groups->list = calloc(groups->values.count + 1, sizeof *groups->list);
    if (groups->list) {
        groups->count = groups->values.count;
        assign_sites(profile, group_of, groups);
        qsort(groups->list, groups->count, sizeof *groups->list, compare_groups);
    }
    free(group_of);
    return groups->list != NULL;
}

void inp_groups_free(inp_groups *groups) {
    inp_table_free(&groups->values);
    free(groups->list);
    free(groups->sites);
}

bool inp_list_item(inp_buffer *out, size_t begin, inprof_text item, size_t left) {
    if (out->size - begin > MOST_LIST_BYTES) {
        inp_buffer_printf(out, " and %zu more", left);
        return false;
    }
    bool is_long = item.size > MOST_ITEM_BYTES;
    inp_buffer_printf(out, "%s%.*s%s", out->size > begin ? ", " : "",
                      is_long ? MOST_ITEM_BYTES : (int)item.size, item.data, is_long ? "..." : "");
    return true;
}

static inprof_text letters_of(inprof_text key, char *letters) {
    size_t size = 0;
    for (size_t i = 0; i < key.size; i++) {
        char byte = key.data[i];
        if (byte >= 'A' && byte <= 'Z') byte = (char)(byte - 'A' + 'a');
        if (!strchr("_-.: ", byte)) letters[size++] = byte;
    }
    return (inprof_text){letters, size};
}

bool inp_keys_are_similar(inprof_text a, inprof_text b) {
    if (a.size > LONGEST_MISSPELT || b.size > LONGEST_MISSPELT) return false;
    char letters[2][LONGEST_MISSPELT];
    a = letters_of(a, letters[0]);
    b = letters_of(b, letters[1]);
    if (a.size < SHORTEST_MISSPELT || b.size < SHORTEST_MISSPELT) return inp_text_equal(a, b);
    while (a.size && b.size && a.data[a.size - 1] == b.data[b.size - 1]) {
        a.size--;
        b.size--;
    }
    while (a.size && b.size && *a.data == *b.data) {
        a = inp_text_from(a, 1);
        b = inp_text_from(b, 1);
    }
    return (a.size < 2 && b.size < 2) ||
           (a.size == 2 && b.size == 2 && a.data[0] == b.data[1] && a.data[1] == b.data[0]);
}

static bool ran_mostly_off_main_threads(const inprof_profile *profile) {
    inp_sample_type type = inp_shown_sample_type(profile);
    int64_t others = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        const inp_profile_thread *thread =
            inp_thread_at(profile, inp_site_at(profile, site)->thread);
        if (thread->id != inp_process_at(profile, thread->process)->pid)
            others = inp_sum(others, inp_total_at(profile, site)->of[type]);
    }
    return !profile->has_imports && others > profile->total.of[type] / 2;
}

void inp_list_keys(const inprof_profile *profile, inprof_text asked, inp_buffer *out) {
    inp_table keys = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        inp_labels labels = inp_labels_of(profile, site);
        for (inprof_tag label; inp_labels_next(&labels, &label);)
            if (inp_table_intern(&keys, label.key.data, label.key.size, NULL) == INP_NO_INDEX)
                out->failed = true;
    }
    inp_buffer_printf(out, keys.count ? "the keys are: " : "this profile has no tags");
    size_t begin = out->size;
    for (uint32_t i = 0; i < keys.count; i++)
        if (!inp_list_item(out, begin, inp_table_key(&keys, i), keys.count - i)) break;
    bool is_misspelt = false;
    for (uint32_t i = 0; i < keys.count; i++)
        is_misspelt |= inp_keys_are_similar(inp_table_key(&keys, i), asked);
    if (!is_misspelt && ran_mostly_off_main_threads(profile))
        inp_buffer_printf(
            out, ". Most of the time is that of other threads than the main one: a tag reaches "
                 "those through carry, and native ones through tag_process");
    inp_table_free(&keys);
}

void inp_list_values(const inp_groups *groups, inp_buffer *out) {
    size_t left = 0;
    for (size_t i = 0; i < groups->count; i++)
        left += groups->list[i].value.size > 0;
    inp_buffer_printf(out, "the values are: ");
    size_t begin = out->size;
    for (size_t i = 0; i < groups->count; i++)
        if (groups->list[i].value.size && !inp_list_item(out, begin, groups->list[i].value, left--))
            break;
}
