#include "diff/times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 24 };

/* An amount in each of the equal slices of a side's time. */
typedef struct series {
    float amounts[SLICES];
    int64_t first, last; /* 0 while it is empty */
    uint64_t presence;   /* as in inp_diff_row */
} series;

/* Over neighbouring slices: the squares of their differences, and their sums. The ratio of the two
 * is the size of what comes independently, and a slow trend hardly raises it. */
typedef struct scatter {
    double squares, sum;
} scatter;

/* Each array has the rows' own amounts, then their totals, then the groups', and the whole last. */
typedef struct timeline {
    inp_diff *diff;
    size_t row_count, count;
    series *series;
    scatter *scatters;
} timeline;

static void widen(series *sum, int64_t first, int64_t last) {
    if (last > 0 && (sum->last == 0 || first < sum->first)) sum->first = first;
    if (last > sum->last) sum->last = last;
}

static void add_series(series *sum, const series *more) {
    for (int i = 0; i < SLICES; i++)
        sum->amounts[i] += more->amounts[i];
    widen(sum, more->first, more->last);
    sum->presence |= more->presence;
}

/* The times are shares of the side, and the first lies within it. */
static uint64_t bits_between(double from, double to) {
    int first = (int)fmin(64 * from, 63), last = (int)fmin(64 * fmax(from, to), 63);
    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

/* A wait is spread over the slices that it lasts for. */
static void add_event(series *sum, const inp_diff_side *side, const inp_event *event,
                      double amount) {
    double scale = (double)SLICES / (double)(side->to - side->from + 1);
    int64_t start = event->time - side->from,
            end = inp_sum(event->time, inp_event_length(side->profile, event)) - side->from;
    double from = (double)start * scale, to = (double)end * scale;
    widen(sum, start, end);
    if (from < 0 || from >= (double)SLICES) return;
    sum->presence |= bits_between(from / (double)SLICES, to / (double)SLICES);
    if (to <= from) sum->amounts[(int)from] += (float)amount;
    for (int i = (int)from; to > from && i < SLICES && i < to; i++)
        sum->amounts[i] +=
            (float)(amount * ((to < i + 1 ? to : i + 1) - (from > i ? from : i)) / (to - from));
}

static void add_events(timeline *self, const inp_diff_side *side, const inp_table *group_of,
                       series *nodes) {
    const inprof_profile *profile = side->profile;
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++) {
        const inp_event *event = INP_ITEMS(profile->events, inp_event) + i;
        const inp_site *site = inp_site_at(profile, event->site);
        double amount = (double)inp_weight_at(profile, event->weight)->values.of[self->diff->type];
        if (amount <= 0) continue;
        add_event(&nodes[site->stack], side, event, amount);
        size_t count;
        const inp_pair *pairs = inp_pairs_at(profile, site->tags, &count);
        for (size_t at = 0; at < count; at++) {
            uint32_t group = inp_table_find(group_of, &pairs[at], sizeof *pairs);
            if (group != INP_NO_INDEX)
                add_event(&self->series[2 * self->row_count + group], side, event, amount);
        }
    }
}

/* A caller has a lower index than its callees, so one pass adds each to its caller. Only the
 * outermost call of a function counts towards its total. */
static void add_nodes(timeline *self, int side, series *nodes) {
    const inprof_profile *profile = self->diff->sides[side].profile;
    const uint32_t *row_of = self->diff->matching.row_of[side];
    for (uint32_t i = 1; i < profile->nodes.count; i++)
        add_series(&self->series[row_of[inp_node_at(profile, i)->function]], &nodes[i]);
    for (uint32_t i = profile->nodes.count - 1; i > 0; i--) {
        enum { FARTHEST_RECURSION = 256 };
        const inp_node *node = inp_node_at(profile, i);
        uint32_t row = row_of[node->function], outer = node->caller;
        add_series(&nodes[node->caller], &nodes[i]);
        for (int steps = 0; outer && row_of[inp_node_at(profile, outer)->function] != row; steps++)
            outer = steps < FARTHEST_RECURSION ? inp_node_at(profile, outer)->caller : 0;
        if (!outer) add_series(&self->series[self->row_count + row], &nodes[i]);
    }
    self->series[self->count - 1] = nodes[INP_NODE_ROOT];
}

/* The first and the last slice are left out, since they hold the start and the end. So are the two
 * largest differences, which one step or one pause makes: what happens once is no noise. Of random
 * differences those are two fifths, for which the rest are raised. */
static void add_scatter(scatter *sum, const series *amounts) {
    double squares = 0, largest = 0, second = 0;
    for (int i = 2; i < SLICES - 1; i++) {
        double a = amounts->amounts[i - 1], b = amounts->amounts[i], square = (a - b) * (a - b);
        squares += square;
        second = fmax(second, fmin(largest, square));
        largest = fmax(largest, square);
        sum->sum += a + b;
    }
    sum->squares += fmax(squares - largest - second, 0) * 5 / 3;
}

/* One helper that two functions call by turns makes two steps. */
static size_t count_steps(const inp_diff_side *side) {
    const inprof_profile *profile = side->profile;
    const inp_event *events = INP_ITEMS(profile->events, inp_event);
    const inp_node *previous = NULL;
    size_t steps = 0;
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++) {
        const inp_node *node = inp_node_at(profile, inp_site_at(profile, events[i].site)->stack);
        steps += !previous || node->function != previous->function ||
                 node->caller != previous->caller ||
                 (double)(events[i].time - events[i - 1].time) > 1.5 * side->weight / 1000;
        previous = node;
    }
    return steps;
}

static bool add_side(timeline *self, int side, const inp_table *group_of) {
    series *nodes = calloc(self->diff->sides[side].profile->nodes.count, sizeof *nodes);
    if (!nodes) return false;
    memset(self->series, 0, self->count * sizeof *self->series);
    add_events(self, &self->diff->sides[side], group_of, nodes);
    add_nodes(self, side, nodes);
    free(nodes);
    for (size_t i = 0; i < self->count; i++)
        add_scatter(&self->scatters[i], &self->series[i]);
    INP_EACH_DIFF_ROW (self->diff, row) {
        const series *total = &self->series[self->row_count + row->number];
        row->first[side] = total->first;
        row->last[side] = total->last;
        row->presence[side] = total->presence;
    }
    if (inp_type_is_timed(self->diff->type))
        self->diff->sides[side].steps = count_steps(&self->diff->sides[side]);
    return true;
}

/* What one side lacks altogether is new or gone, however it came. */
static void set_burst(inp_change *change, const scatter *found) {
    if (found->sum > 0 && change->costs[INP_BEFORE].value && change->costs[INP_AFTER].value)
        change->burst = found->squares / found->sum;
}

static bool has_times(const inp_diff_side *side) {
    return !side->profile->totals_only && !side->profile->has_imports && side->to > side->from;
}

bool inp_diff_add_times(inp_diff *diff, const inp_table group_of[INP_SIDES]) {
    if (inp_type_infos[diff->type].is_snapshot || !has_times(&diff->sides[INP_BEFORE]) ||
        !has_times(&diff->sides[INP_AFTER]))
        return true;
    timeline self = {diff, .row_count = diff->matching.row_count};
    self.count = 2 * self.row_count + INP_COUNT(diff->groups, inp_diff_group) + 1;
    self.series = calloc(self.count, sizeof *self.series);
    self.scatters = calloc(self.count, sizeof *self.scatters);
    bool good = self.series && self.scatters &&
                add_side(&self, INP_BEFORE, &group_of[INP_BEFORE]) &&
                add_side(&self, INP_AFTER, &group_of[INP_AFTER]);
    if (good) {
        INP_EACH_DIFF_ROW (diff, row) {
            set_burst(&row->self_change, &self.scatters[row->number]);
            set_burst(&row->total_change, &self.scatters[self.row_count + row->number]);
        }
        const scatter *next = self.scatters + 2 * self.row_count;
        INP_EACH_DIFF_GROUP (diff, group) {
            set_burst(&group->change, next++);
        }
        set_burst(&diff->whole, next);
    }
    free(self.series);
    free(self.scatters);
    return good;
}
