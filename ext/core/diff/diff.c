#include "diff/diff.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "diff/amounts.h"

/* With fewer samples, a function may end early on both sides by chance. */
enum { LEAST_START_UP_SAMPLES = 20 };

typedef struct span {
    int64_t from, last, to; /* a sample stands for some time past its own */
} span;

static span span_of_samples(const inprof_profile *profile) {
    const inp_event *events = INP_ITEMS(profile->events, inp_event);
    int64_t count = (int64_t)INP_COUNT(profile->events, inp_event);
    if (count < 2) return (span){0, INT64_MAX, INT64_MAX};
    int64_t first = events[0].time, last = inp_profile_last_time(profile);
    return (span){first, last, inp_sum(last, (last - first) / (count - 1))};
}

static bool share_a_process(const inprof_profile *a, const inprof_profile *b) {
    for (uint32_t i = 0; i < a->process_ids.count; i++)
        if (inp_process_at(a, i)->counted && inp_process_at(b, i)->counted) return true;
    return false;
}

static bool are_values_of_a_tag(const inprof_profile *a, const inprof_profile *b) {
    return a->selection.by_tags && b->selection.by_tags && a->began == b->began &&
           a->process_ids.count == b->process_ids.count;
}

/* Two values of a tag in one profile share its time, unless each had processes of its own, or one
 * ended before the other began. */
static bool find_extents(inp_diff *diff) {
    const inprof_profile *a = diff->sides[INP_BEFORE].profile, *b = diff->sides[INP_AFTER].profile;
    bool are_values = are_values_of_a_tag(a, b), are_apart = are_values && !share_a_process(a, b);
    const span spans[] = {span_of_samples(a), span_of_samples(b)};
    bool took_turns = are_values && !are_apart &&
                      (spans[0].last < spans[1].from || spans[1].last < spans[0].from);
    /* Counts alone say nothing of the rate at which they were taken, and a level has no rate. */
    const inp_type_info *type = &inp_type_infos[diff->type];
    bool has_seconds = !type->is_counter && !type->is_snapshot;
    for (int i = 0; i < INP_SIDES; i++) {
        inp_diff_side *side = &diff->sides[i];
        const inprof_profile *profile = side->profile;
        span own = took_turns ? spans[i] : (span){0, INT64_MAX, INT64_MAX};
        int64_t covered = inp_profile_time_covered(profile, own.from, own.to, are_apart);
        if (covered < 0 || !inp_runs_of(profile, are_apart, &side->runs)) return false;
        side->seconds = (double)covered / 1e6;
        side->from = took_turns ? own.from : profile->start;
        side->to = took_turns ? own.last
                              : inp_sum(profile->start, (int64_t)(profile->stats.duration / 1000));
        has_seconds &= covered > 0;
    }
    for (int i = 0; !has_seconds && i < INP_SIDES; i++)
        diff->sides[i].seconds = 0;
    return true;
}

/* A type that was asked of either side holds for both. */
static bool choose_type(inp_diff *diff, inprof_error *error) {
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    const inp_selection *a = &before->profile->selection, *b = &after->profile->selection;
    inp_type_set shared = inp_type_set_shared(before->profile->types, after->profile->types);
    diff->type = a->by_type ? a->type : b->by_type ? b->type : inp_type_set_main(shared);
    if (inp_type_set_has(shared, diff->type) && !(b->by_type && b->type != diff->type)) return true;
    return inp_fail(error, INPROF_BAD_ARGUMENT,
                    "cannot compare %.300s, which measures %s, with %.300s, which measures %s",
                    before->name, inp_shown_type(before->profile)->title, after->name,
                    inp_shown_type(after->profile)->title);
}

static bool measure(inp_diff *diff) {
    return inp_matching_make(&diff->matching, diff->sides[INP_BEFORE].profile,
                             diff->sides[INP_AFTER].profile) &&
           find_extents(diff) && inp_diff_add_amounts(diff);
}

/* Counts that were taken at two rates say nothing of each other. */
static bool has_two_rates(const inp_diff *diff) {
    uint32_t before = diff->sides[INP_BEFORE].profile->stats.requested_rate,
             after = diff->sides[INP_AFTER].profile->stats.requested_rate;
    return diff->type == INP_TYPE_SAMPLES && before && after && before != after;
}

/* The start-up ends with the last of the functions that ran early on both sides, and never again.
 * Returns false if there is none, or if it has a change that must not be hidden. */
static bool find_start_up(const inp_diff *diff, int64_t ends[INP_SIDES]) {
    const inp_diff_side *sides = diff->sides;
    double shorter = fmin(sides[INP_BEFORE].seconds, sides[INP_AFTER].seconds),
           longer = fmax(sides[INP_BEFORE].seconds, sides[INP_AFTER].seconds),
           early = fmin(0.9 * shorter, fmax(shorter * 2 / 3, longer / 2)) * 1e6;
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_cost *costs = row->total_change.costs;
        bool is_early =
            inp_sum(costs[INP_BEFORE].samples, costs[INP_AFTER].samples) >= LEAST_START_UP_SAMPLES;
        for (int i = 0; i < INP_SIDES; i++)
            is_early &= row->last[i] > 0 && (double)row->last[i] < early;
        if (is_early &&
            inp_diff_statistic(diff, INP_PER_RUN, &row->total_change, 1) > 2 * INP_MOST_MISFIT)
            return false;
        for (int i = 0; is_early && i < INP_SIDES; i++)
            if (row->last[i] >= ends[i]) ends[i] = (row->last[i] / 1000 + 1) * 1000;
    }
    return ends[INP_BEFORE] > 0;
}

/* A start-up's last functions are too small to detect, and the load may come later still. So it is
 * extended to where the greatest later function begins, if that has much of what is left. */
static void extend_start_up(const inp_diff *diff, int64_t ends[INP_SIDES]) {
    const inp_diff_side *sides = diff->sides;
    double latest = fmin(sides[INP_BEFORE].seconds, sides[INP_AFTER].seconds) * 1e6 * 0.9;
    int longer = sides[INP_AFTER].seconds > sides[INP_BEFORE].seconds ? INP_AFTER : INP_BEFORE;
    const inp_diff_row *greatest = NULL;
    int64_t most = diff->whole.costs[longer].value / 5;
    INP_EACH_DIFF_ROW (diff, row) {
        bool is_later = row->total_change.costs[longer].value > most;
        for (int i = 0; i < INP_SIDES; i++)
            is_later &= row->first[i] > ends[i] / 2 && (double)row->first[i] < latest;
        if (!is_later) continue;
        greatest = row;
        most = row->total_change.costs[longer].value;
    }
    for (int i = 0; greatest && i < INP_SIDES; i++)
        if (greatest->first[i] > ends[i]) ends[i] = greatest->first[i] / 1000 * 1000;
}

/* Returns false if memory ran out. */
static bool trim(const inp_diff_side *side, int64_t start_up, inp_diff_side *rest) {
    char since[32];
    snprintf(since, sizeof since, "%" PRId64 "ms", start_up / 1000);
    *rest = (inp_diff_side){.name = side->name, .start_up = start_up};
    rest->profile = rest->trimmed =
        inprof_profile_filter(side->profile, NULL, 0, &(inprof_option){"since", since}, 1, NULL);
    return rest->profile != NULL;
}

/* Leaves `rest` without a matching if too little would be left. Returns false if memory ran out. */
static bool measure_rest(const inp_diff *diff, const int64_t ends[INP_SIDES], inp_diff *rest) {
    for (int i = 0; i < INP_SIDES; i++) {
        if (!trim(&diff->sides[i], ends[i], &rest->sides[i])) return false;
        if (rest->sides[i].profile->total.of[diff->type] <= diff->whole.costs[i].value / 10)
            return true;
    }
    if (!measure(rest)) return false;
    /* A process knows how busy it was over its whole life, and a start-up has no pauses. */
    for (int i = 0; i < INP_SIDES; i++) {
        const inp_diff_side *whole = &diff->sides[i];
        inp_diff_side *side = &rest->sides[i];
        if (!(whole->runs.busy > 0 && side->seconds > 0)) continue;
        side->runs.busy = fmax(1 - (1 - whole->runs.busy) * whole->seconds / side->seconds, 0.001);
        side->runs.load = whole->runs.load * side->runs.busy / whole->runs.busy;
    }
    return true;
}

/* A rest that may be a server's casts doubt on the run, which the start-up's many functions may
 * have agreed on. */
static bool keep_rest(inp_diff *diff, inp_diff *rest) {
    bool may_serve = rest->sides[INP_AFTER].runs.ending == INP_ENDING_SHUTDOWN;
    if (rest->basis_reason == INP_REASON_NONE && (may_serve || inp_diff_is_steady(rest))) {
        diff->basis_reason = INP_REASON_NONE;
        inp_diff_judge_on_both(diff);
    }
    if (diff->basis_reason != INP_REASON_NONE) return false;
    diff->rest = rest;
    rest->basis_reason = INP_REASON_NONE;
    return true;
}

/* A server starts once, however long it is sampled, so per second its start-up would seem to have
 * changed. That is left out if the rest is clearly a server's. Returns false if memory ran out. */
static bool leave_out_start_up(inp_diff *diff) {
    const inp_diff_side *sides = diff->sides;
    int64_t ends[INP_SIDES] = {0};
    if (!(fabs(log(sides[INP_AFTER].seconds / sides[INP_BEFORE].seconds)) > 0.1) ||
        !inp_diff_may_have_start_up(diff) ||
        are_values_of_a_tag(sides[INP_BEFORE].profile, sides[INP_AFTER].profile) ||
        !find_start_up(diff, ends))
        return true;
    extend_start_up(diff, ends);
    inp_diff *rest = calloc(1, sizeof *rest);
    if (!rest) return false;
    rest->type = diff->type;
    bool good = measure_rest(diff, ends, rest), is_asked = diff->basis_reason == INP_REASON_ASKED;
    if (good && rest->matching.row_count && inp_diff_rate_basis(rest) == INP_PER_SECOND) {
        rest->basis_reason = diff->basis_reason;
        if (is_asked)
            inp_diff_judge(rest, INP_PER_SECOND);
        else
            inp_diff_choose_basis(rest);
        if (rest->basis == INP_PER_SECOND && rest->basis_reason != INP_REASON_NONE &&
            rest->basis_reason != INP_REASON_EITHER) {
            const inp_diff whole = *diff;
            *diff = *rest;
            *rest = whole;
        } else if (keep_rest(diff, rest)) {
            return true;
        }
    }
    inp_diff_free(rest);
    free(rest);
    return good;
}

static bool take_basis(inp_diff *diff, inprof_error *error) {
    const inp_type_info *type = &inp_type_infos[diff->type];
    if (type->is_snapshot && diff->basis == INP_PER_ANY) diff->basis = INP_PER_RUN;
    if (diff->basis == INP_PER_SECOND && inp_diff_rate_basis(diff) != INP_PER_SECOND)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "cannot compare per second: a side has %s. Compare per run, or shares",
                        type->is_counter    ? "only counts"
                        : type->is_snapshot ? "only snapshots"
                                            : "no duration");
    if (diff->basis == INP_PER_RUN && has_two_rates(diff))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "cannot compare counts per run: they were taken at different rates");
    if (diff->basis == INP_PER_ANY && !has_two_rates(diff)) {
        inp_diff_choose_basis(diff);
        return leave_out_start_up(diff) || inp_fail_memory(error);
    }
    diff->basis_reason = diff->basis ? INP_REASON_ASKED : INP_REASON_ONLY;
    inp_diff_judge(diff, diff->basis ? diff->basis : INP_PER_TOTAL);
    return diff->basis != INP_PER_SECOND || leave_out_start_up(diff) || inp_fail_memory(error);
}

bool inp_diff_make(inp_diff *diff, inprof_error *error) {
    if (!choose_type(diff, error)) return false;
    for (int i = 0; i < INP_SIDES; i++)
        if (diff->sides[i].profile->total.of[diff->type] == 0)
            return inp_fail(error, INPROF_BAD_ARGUMENT, "cannot compare: %.300s has no %s",
                            diff->sides[i].name,
                            diff->sides[i].profile->stats.samples ? inp_type_infos[diff->type].title
                                                                  : "samples");
    return measure(diff) ? take_basis(diff, error) : inp_fail_memory(error);
}

static void free_own(inp_diff *diff) {
    inp_matching_free(&diff->matching);
    inp_buffer_free(&diff->rows);
    inp_buffer_free(&diff->groups);
    for (int i = 0; i < INP_SIDES; i++)
        inprof_profile_free(diff->sides[i].trimmed);
}

void inp_diff_free(inp_diff *diff) {
    if (diff->rest) free_own(diff->rest);
    free(diff->rest);
    free_own(diff);
}
