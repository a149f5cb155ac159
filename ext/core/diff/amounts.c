#include "diff/amounts.h"

#include <stdlib.h>

#include "diff/times.h"

/* The chances of a false alarm, which come to 3% for one comparison. Within each kind, they are
 * shared out by size: a function with a tenth of the time gets a tenth. */
#define CHANCE_OF_SELF 0.015
#define CHANCE_OF_TOTAL 0.005
#define CHANCE_OF_GROUP 0.005
#define CHANCE_OF_WHOLE 0.005

/* In a profile without counts, the lightest stack is taken for one sample. So is the lightest
 * sample of allocations, whose mean a single large one can raise without limit. */
static double usual_weight(const inprof_profile *profile, inp_sample_type type) {
    double total = (double)profile->total.of[type], least = total, samples = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (!inp_site_shows(profile, site, type)) continue;
        const int64_t *amounts = inp_total_at(profile, site)->of;
        double count = (double)amounts[inp_counter_of(type)];
        double each = (double)amounts[type] / (count > 0 ? count : 1);
        if (each > 0 && each < least) least = each;
        samples += count;
    }
    /* Awaits have no counts, and are known no better than the threads' own time. */
    if (inp_type_infos[type].is_uncounted && profile->stats.requested_rate)
        return 1e9 / profile->stats.requested_rate;
    return samples > 0 && inp_type_is_timed(type) ? total / samples : least;
}

static bool make_rows(inp_diff *diff) {
    bool has_waits = diff->type == INP_TYPE_WALL;
    for (uint32_t i = 0; i < diff->matching.row_count; i++) {
        const inp_diff_row row = {.number = i,
                                  .is_unsure = diff->matching.is_unsure[i],
                                  .self_change.is_wait = has_waits,
                                  .total_change.is_wait = has_waits};
        inp_buffer_append(&diff->rows, &row, sizeof row);
    }
    return !diff->rows.failed;
}

/* `stand_in` gets the side's first function in each function's row. */
static void assign_rows(inp_diff *diff, int side, uint32_t *stand_in) {
    const inprof_profile *profile = diff->sides[side].profile;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        inp_diff_row *row = INP_ITEMS(diff->rows, inp_diff_row) + diff->matching.row_of[side][i];
        if (row->profile != profile) row->function = i;
        row->profile = profile;
        stand_in[i] = row->function;
    }
}

static bool is_mostly_waiting(const inp_breakdown *breakdown) {
    int64_t wall = breakdown->values.of[INP_TYPE_WALL];
    return breakdown->states[INP_STATE_WAITING] >= wall - wall / 10;
}

static bool add_functions(inp_diff *diff, int side) {
    const inprof_profile *profile = diff->sides[side].profile;
    uint32_t *stand_in = calloc(profile->functions.count, sizeof *stand_in);
    inp_ranking ranking = {.profile = profile,
                           .type = diff->type,
                           .has_breakdowns = diff->type == INP_TYPE_WALL,
                           .stand_in = stand_in};
    if (stand_in) assign_rows(diff, side, stand_in);
    bool good = stand_in && inp_ranking_make(&ranking, inp_all_sites(profile));
    for (size_t i = 0; good && i < INP_COUNT(ranking.rows, inp_row); i++) {
        const inp_row *found = INP_ITEMS(ranking.rows, inp_row) + i;
        inp_diff_row *row =
            INP_ITEMS(diff->rows, inp_diff_row) + diff->matching.row_of[side][found->function];
        row->self_change.costs[side] = found->self;
        row->total_change.costs[side] = found->total;
        if (!ranking.has_breakdowns) continue;
        row->self_change.is_wait &= is_mostly_waiting(&inp_breakdowns_of(&ranking, found)->self);
        row->total_change.is_wait &= is_mostly_waiting(&inp_breakdowns_of(&ranking, found)->total);
    }
    inp_ranking_free(&ranking);
    free(stand_in);
    return good;
}

static void add_site(inp_cost *cost, const inp_values *amounts, inp_sample_type type) {
    int64_t value = amounts->of[type], samples = amounts->of[inp_counter_of(type)];
    *cost =
        (inp_cost){inp_sum(cost->value, value), inp_sum(cost->samples, samples),
                   cost->squares + (samples ? (double)value * (double)value / (double)samples : 0)};
}

static uint32_t find_string(const inprof_profile *in, const inprof_profile *of, uint32_t string) {
    inprof_text text = inp_string_at(of, string);
    return inp_table_find(&in->strings, text.data, text.size);
}

/* Gives each table the pairs that both sides may have, in one order. */
static bool find_groups(inp_diff *diff, inp_table group_of[INP_SIDES]) {
    const inprof_profile *before = diff->sides[INP_BEFORE].profile,
                         *after = diff->sides[INP_AFTER].profile;
    for (uint32_t set = 0; set < after->tag_sets.count; set++) {
        size_t count;
        const inp_pair *pairs = inp_pairs_at(after, set, &count);
        for (const inp_pair *pair = pairs; count > 0; pair++, count--) {
            const inp_pair same = {find_string(before, after, pair->key),
                                   find_string(before, after, pair->value)};
            bool added = false;
            if (same.key == INP_NO_INDEX || same.value == INP_NO_INDEX) continue;
            if (inp_table_intern(&group_of[INP_AFTER], pair, sizeof *pair, &added) ==
                    INP_NO_INDEX ||
                inp_table_intern(&group_of[INP_BEFORE], &same, sizeof same, NULL) == INP_NO_INDEX)
                return false;
            const inp_diff_group group = {pair->key, .value = pair->value};
            if (added) inp_buffer_append(&diff->groups, &group, sizeof group);
        }
    }
    return !diff->groups.failed;
}

static void add_sites(inp_diff *diff, int side, const inp_table *group_of) {
    const inprof_profile *profile = diff->sides[side].profile;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (!inp_site_shows(profile, site, diff->type)) continue;
        const inp_values *amounts = inp_total_at(profile, site);
        add_site(&diff->whole.costs[side], amounts, diff->type);
        size_t count;
        const inp_pair *pairs = inp_pairs_at(profile, inp_site_at(profile, site)->tags, &count);
        for (size_t i = 0; i < count; i++) {
            uint32_t group = inp_table_find(group_of, &pairs[i], sizeof *pairs);
            if (group != INP_NO_INDEX)
                add_site(&INP_ITEMS(diff->groups, inp_diff_group)[group].change.costs[side],
                         amounts, diff->type);
        }
    }
}

static double both_sides(const inp_change *change) {
    return (double)change->costs[INP_BEFORE].value + (double)change->costs[INP_AFTER].value;
}

/* A value that one side lacks names the side, as a version does. One that all have is the whole. */
static void drop_unused(inp_diff *diff) {
    size_t count = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        if (both_sides(&row->total_change) > 0) INP_ITEMS(diff->rows, inp_diff_row)[count++] = *row;
    }
    diff->rows.size = count * sizeof(inp_diff_row);
    count = 0;
    INP_EACH_DIFF_GROUP (diff, group) {
        const inp_cost *costs = group->change.costs;
        if (costs[INP_BEFORE].value && costs[INP_AFTER].value &&
            both_sides(&group->change) < both_sides(&diff->whole))
            INP_ITEMS(diff->groups, inp_diff_group)[count++] = *group;
    }
    diff->groups.size = count * sizeof(inp_diff_group);
}

/* The callers in a chain have the same totals, which are then one test and not many. */
static bool share_out_chances(inp_diff *diff) {
    double whole = both_sides(&diff->whole), totals = 0, groups = 0;
    inp_table seen = {0};
    bool good = true;
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_cost *costs = row->total_change.costs;
        const int64_t key[] = {costs[INP_BEFORE].value, costs[INP_AFTER].value};
        bool added = false;
        good &= inp_table_intern(&seen, key, sizeof key, &added) != INP_NO_INDEX;
        if (added) totals += both_sides(&row->total_change);
    }
    inp_table_free(&seen);
    INP_EACH_DIFF_GROUP (diff, group) {
        groups += both_sides(&group->change);
    }
    diff->chances = (inp_chances){.self = CHANCE_OF_SELF / whole,
                                  .total = CHANCE_OF_TOTAL / (totals > whole ? totals : whole),
                                  .group = CHANCE_OF_GROUP / (groups > whole ? groups : whole),
                                  .whole = CHANCE_OF_WHOLE / whole};
    return good;
}

bool inp_diff_add_amounts(inp_diff *diff) {
    inp_table group_of[INP_SIDES] = {{.key_size = sizeof(inp_pair)},
                                     {.key_size = sizeof(inp_pair)}};
    bool good = make_rows(diff) && find_groups(diff, group_of);
    for (int side = 0; good && side < INP_SIDES; side++) {
        diff->sides[side].weight = usual_weight(diff->sides[side].profile, diff->type);
        add_sites(diff, side, &group_of[side]);
        good = add_functions(diff, side);
    }
    good = good && inp_diff_add_times(diff, group_of);
    for (int side = 0; side < INP_SIDES; side++)
        inp_table_free(&group_of[side]);
    if (good) drop_unused(diff);
    return good && share_out_chances(diff);
}
