#include "profile/bare_labels.h"

#include <stdlib.h>

#include "base/text.h"

/* This stands for the full name of a label that has several. */
#define AMBIGUOUS INP_NO_INDEX

/* Notes `full` as the name of the function that has its place and `label`, if there is one. */
static bool claim(const inprof_profile *profile, uint32_t full, inprof_text label,
                  uint32_t *full_names) {
    inp_function bare = *inp_function_at(profile, full);
    bare.name = inp_table_find(&profile->strings, label.data, label.size);
    uint32_t found = inp_table_find(&profile->functions, &bare, sizeof bare);
    if (found == INP_NO_INDEX) return false;
    full_names[found] = full_names[found] == found ? full : AMBIGUOUS;
    return true;
}

/* Fills in the function that each is to become. False if none changes. */
static bool find_full_names(const inprof_profile *profile, uint32_t *full_names) {
    bool any = false;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        full_names[i] = i;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const inp_function *function = inp_function_at(profile, i);
        inprof_text name = inp_string_at(profile, function->name);
        size_t start = name.size;
        while (start > 0 && name.data[start - 1] != '#' && name.data[start - 1] != '.')
            start--;
        inprof_text file = inp_string_at(profile, function->file);
        if (!function->first_line || function->module || start == 0 ||
            inp_text_ends_with(file, ".py"))
            continue;
        any |= claim(profile, i, inp_text_from(name, start), full_names);
        any |= claim(profile, i, inp_text_of("(define_method)"), full_names);
    }
    return any;
}

/* Gives each stack's counterpart under the new names, or NULL if memory ran out. */
static uint32_t *rename_stacks(inprof_profile *profile, const uint32_t *full_names) {
    uint32_t count = profile->nodes.count, *stacks = calloc(count, sizeof *stacks);
    for (uint32_t i = 1; stacks && i < count; i++) {
        inp_node node = *inp_node_at(profile, i);
        node.caller = stacks[node.caller];
        if (full_names[node.function] != AMBIGUOUS) node.function = full_names[node.function];
        stacks[i] = inp_profile_node(profile, node);
    }
    return stacks;
}

/* Sites that come to have the same stack become one. */
static void move_samples(inprof_profile *profile, const uint32_t *stacks) {
    inp_table sites = {.key_size = sizeof(inp_site)};
    inp_buffer totals = {0};
    uint32_t *moved = calloc(profile->sites.count + 1, sizeof *moved);
    profile->failed |= !moved;
    for (uint32_t i = 0; !profile->failed && i < profile->sites.count; i++) {
        bool added = false;
        inp_site site = *inp_site_at(profile, i);
        site.stack = stacks[site.stack];
        moved[i] = inp_table_intern(&sites, &site, sizeof site, &added);
        if (added) inp_buffer_append(&totals, &(inp_values){0}, sizeof(inp_values));
        profile->failed = moved[i] >= INP_COUNT(totals, inp_values) || !totals.data;
        if (profile->failed) break;
        inp_values_add(INP_ITEMS(totals, inp_values) + moved[i], inp_total_at(profile, i));
    }
    inp_event *events = INP_ITEMS(profile->events, inp_event);
    for (size_t i = 0; moved && i < INP_COUNT(profile->events, inp_event); i++)
        events[i].site = moved[events[i].site];
    inp_table_free(&profile->sites);
    inp_buffer_free(&profile->totals);
    profile->sites = sites;
    profile->totals = totals;
    free(moved);
}

static bool has_ruby_process(const inprof_profile *profile) {
    for (uint32_t i = 0; i < profile->process_ids.count; i++)
        if (inp_text_starts_with(inp_string_at(profile, inp_process_at(profile, i)->runtime),
                                 "ruby "))
            return true;
    return false;
}

void inp_profile_complete_labels(inprof_profile *profile) {
    if (profile->failed || !has_ruby_process(profile)) return;
    uint32_t *full_names = calloc(profile->functions.count, sizeof *full_names);
    profile->failed = !full_names;
    if (full_names && find_full_names(profile, full_names)) {
        uint32_t *stacks = rename_stacks(profile, full_names);
        profile->failed |= !stacks;
        if (!profile->failed) move_samples(profile, stacks);
        free(stacks);
    }
    free(full_names);
}
