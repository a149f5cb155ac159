#include "profile/diff.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

/* Of calling any noise real, among all the functions of one comparison. */
#define FALSE_ALARM_CHANCE 0.05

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

/* Two values of a tag in one profile share its time, unless each had processes of its own, or one
 * ended before the other began. */
static bool find_extents(inp_diff *diff) {
    const inprof_profile *a = diff->sides[INP_BEFORE].profile, *b = diff->sides[INP_AFTER].profile;
    bool are_values = a->selection.by_tags && b->selection.by_tags && a->began == b->began &&
                      a->process_ids.count == b->process_ids.count;
    bool are_apart = are_values && !share_a_process(a, b);
    const span spans[] = {span_of_samples(a), span_of_samples(b)};
    bool took_turns = are_values && !are_apart &&
                      (spans[0].last < spans[1].from || spans[1].last < spans[0].from);
    for (int i = 0; i < INP_SIDES; i++) {
        span own = took_turns ? spans[i] : (span){0, INT64_MAX, INT64_MAX};
        diff->sides[i].extent =
            (double)inp_profile_time_covered(diff->sides[i].profile, own.from, own.to, are_apart) /
            1e6;
        if (diff->sides[i].extent < 0) return false;
    }
    diff->by_share |= !(diff->sides[INP_BEFORE].extent > 0 && diff->sides[INP_AFTER].extent > 0);
    for (int i = 0; diff->by_share && i < INP_SIDES; i++)
        diff->sides[i].extent = (double)diff->sides[i].profile->total.of[diff->column];
    return true;
}

static bool make_rows(inp_diff *diff) {
    for (uint32_t i = 0; i < diff->matching.row_count; i++)
        inp_buffer_append(&diff->rows, &(inp_diff_row){0}, sizeof(inp_diff_row));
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

/* In a profile without counts, the lightest stack is taken for one sample. So is the lightest
 * sample of allocations, whose mean a single large one can raise without limit. */
static double usual_weight(const inprof_profile *profile, inp_column column) {
    double total = (double)profile->total.of[column], least = total, samples = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (!inp_site_shows(profile, site, column)) continue;
        const int64_t *amounts = inp_total_at(profile, site)->of;
        double count = (double)amounts[INP_COLUMN_SAMPLES];
        double each = (double)amounts[column] / (count > 0 ? count : 1);
        if (each > 0 && each < least) least = each;
        samples += count;
    }
    /* Awaits have no counts, and are known no better than the threads' own time. */
    if (column == INP_COLUMN_AWAIT && profile->stats.requested_rate)
        return 1e9 / profile->stats.requested_rate;
    return samples > 0 && !inp_column_is_allocation(column) ? total / samples : least;
}

static bool add_side(inp_diff *diff, int side) {
    const inprof_profile *profile = diff->sides[side].profile;
    diff->sides[side].weight = usual_weight(profile, diff->column);
    const uint32_t *row_of = diff->matching.row_of[side];
    uint32_t *stand_in = calloc(profile->functions.count, sizeof *stand_in);
    inp_ranking ranking = {.profile = profile, .column = diff->column, .stand_in = stand_in};
    if (stand_in) assign_rows(diff, side, stand_in);
    bool good = stand_in && inp_ranking_make(&ranking, inp_all_sites(profile));
    for (size_t i = 0; good && i < INP_COUNT(ranking.rows, inp_row); i++) {
        const inp_row *found = INP_ITEMS(ranking.rows, inp_row) + i;
        inp_diff_row *row = INP_ITEMS(diff->rows, inp_diff_row) + row_of[found->function];
        row->self[side] = found->self;
        row->total[side] = found->total;
    }
    inp_ranking_free(&ranking);
    free(stand_in);
    return good;
}

/* What one sample stands for. Samples in the kernel weigh more, and so are the noisier. Those of
 * allocations differ by orders of magnitude, so the heavy ones decide, on whichever side they fell:
 * a side that happened to get none cannot tell how heavy they are. */
static double weight_of(const inp_diff *diff, int side, const inp_cost *amounts) {
    double weight = diff->sides[side].weight;
    if (!inp_column_is_allocation(diff->column))
        return amounts[side].samples
                   ? fmax(weight, (double)amounts[side].value / (double)amounts[side].samples)
                   : weight;
    for (int i = 0; i < INP_SIDES; i++)
        if (amounts[i].value) weight = fmax(weight, amounts[i].squares / (double)amounts[i].value);
    return weight;
}

/* The G-test of two Poisson counts against one rate. */
static inp_change judge(const inp_diff *diff, const inp_cost *amounts) {
    inp_change change;
    double counts[INP_SIDES], exposures[INP_SIDES], statistic = 0;
    for (int i = 0; i < INP_SIDES; i++) {
        double weight = weight_of(diff, i, amounts);
        change.rates[i] = (double)amounts[i].value / diff->sides[i].extent;
        counts[i] = (double)amounts[i].value / weight;
        exposures[i] = diff->sides[i].extent / weight;
    }
    double common_rate = (counts[0] + counts[1]) / (exposures[0] + exposures[1]);
    for (int i = 0; i < INP_SIDES; i++)
        if (counts[i] > 0)
            statistic += 2 * counts[i] * log(counts[i] / (common_rate * exposures[i]));
    change.is_real = statistic > diff->threshold;
    return change;
}

static int compare_rows(const void *left, const void *right) {
    const inp_diff_row *a = left, *b = right;
    double order = inp_change_size(&b->self_change) - inp_change_size(&a->self_change);
    if (order == 0) order = inp_change_size(&b->total_change) - inp_change_size(&a->total_change);
    if (order != 0) return order < 0 ? -1 : 1;
    return inp_text_compare(
        inp_string_at(a->profile, inp_function_at(a->profile, a->function)->name),
        inp_string_at(b->profile, inp_function_at(b->profile, b->function)->name));
}

static void judge_rows(inp_diff *diff) {
    inp_diff_row *rows = INP_ITEMS(diff->rows, inp_diff_row);
    size_t count = 0;
    for (size_t i = 0; i < INP_COUNT(diff->rows, inp_diff_row); i++)
        if (rows[i].total[INP_BEFORE].value || rows[i].total[INP_AFTER].value)
            rows[count++] = rows[i];
    diff->rows.size = count * sizeof *rows;
    /* By Chernoff's bound, noise exceeds g with a chance of at most 2 exp(-g / 2), and each
     * function is tested twice. */
    diff->threshold = 2 * log(4 * (double)count / FALSE_ALARM_CHANCE);
    for (size_t i = 0; i < count; i++) {
        rows[i].self_change = judge(diff, rows[i].self);
        rows[i].total_change = judge(diff, rows[i].total);
    }
    qsort(rows, count, sizeof *rows, compare_rows);
}

/* A type that was asked of either side holds for both. */
static bool choose_column(inp_diff *diff, inprof_error *error) {
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    const inp_selection *a = &before->profile->selection, *b = &after->profile->selection;
    inp_columns shared = inp_columns_shared(before->profile->columns, after->profile->columns);
    diff->column = a->by_type ? a->type : b->by_type ? b->type : inp_columns_main(shared);
    if (inp_columns_have(shared, diff->column) && !(b->by_type && b->type != diff->column))
        return true;
    return inp_fail(error, INPROF_BAD_ARGUMENT,
                    "cannot compare %.300s, which measures %s, with %.300s, which measures %s",
                    before->name, inp_shown_type(before->profile)->title, after->name,
                    inp_shown_type(after->profile)->title);
}

bool inp_diff_make(inp_diff *diff, inprof_error *error) {
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    if (!choose_column(diff, error)) return false;
    /* Counts alone say nothing of the rate at which they were taken. */
    diff->by_share |= diff->column == INP_COLUMN_SAMPLES;
    for (int i = 0; i < INP_SIDES; i++)
        if (diff->sides[i].profile->total.of[diff->column] == 0)
            return inp_fail(
                error, INPROF_BAD_ARGUMENT, "cannot compare: %.300s has no %s", diff->sides[i].name,
                diff->sides[i].profile->stats.samples ? inp_column_types[diff->column].title
                                                      : "samples");
    bool good = inp_matching_make(&diff->matching, before->profile, after->profile) &&
                make_rows(diff) && find_extents(diff) && add_side(diff, INP_BEFORE) &&
                add_side(diff, INP_AFTER);
    if (good) judge_rows(diff);
    return good || inp_fail_memory(error);
}

void inp_diff_free(inp_diff *diff) {
    inp_matching_free(&diff->matching);
    inp_buffer_free(&diff->rows);
}
