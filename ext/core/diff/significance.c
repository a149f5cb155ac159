#include "diff/significance.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "diff/durations.h"

/* However many samples there are, a cost differs by about this share between two runs. */
#define LEAST_SPREAD 0.04

/* A job's functions run one after another, and a brief one meets the machine at just one of its
 * speeds. It differs by this much more, and one that takes the seconds below by half as much. */
#define SPREAD_OF_BRIEF 0.11
#define BRIEF_SECONDS 2.0

/* Up to this factor, what moves all functions alike is taken for the machine or the load. */
#define MOST_DRIFT 1.5

/* This many of the largest changes are tried as the factor that most functions have in common. */
enum { MOST_CANDIDATES = 48 };

/* A bare count is taken to be of the usual rate. Allocations do not depend on speed. */
static double spread_of(const inp_diff *diff, inp_basis basis, const inp_change *change) {
    if (basis != INP_PER_RUN || !inp_type_is_timed(diff->type)) return LEAST_SPREAD;
    double mean = ((double)change->costs[0].value + (double)change->costs[1].value) / 2;
    double seconds = mean / (diff->type == INP_TYPE_SAMPLES ? 100 : 1e9);
    return LEAST_SPREAD + SPREAD_OF_BRIEF / (1 + seconds / BRIEF_SECONDS);
}

static double extent_of(const inp_diff *diff, int side, inp_basis basis) {
    if (basis == INP_PER_TOTAL) return (double)diff->whole.costs[side].value;
    return basis == INP_PER_RUN ? diff->sides[side].runs.count : diff->sides[side].seconds;
}

/* Returns what one sample stands for. Samples in the kernel weigh more, and so are the noisier.
 * Those of allocations differ by orders of magnitude, so the heavy ones decide, on whichever side
 * they fell: a side that happened to get none cannot tell how heavy they are. */
static double sample_weight(const inp_diff *diff, int side, const inp_cost *costs) {
    double weight = diff->sides[side].weight;
    if (inp_type_is_timed(diff->type))
        return costs[side].samples
                   ? fmax(weight, (double)costs[side].value / (double)costs[side].samples)
                   : weight;
    for (int i = 0; i < INP_SIDES; i++)
        if (costs[i].value) weight = fmax(weight, costs[i].squares / (double)costs[i].value);
    return weight;
}

/* A job has the same bursts in each run. The size of a server's is itself only an estimate, so it
 * counts once it is clear, and then with a margin. */
static double weight_of(const inp_diff *diff, int side, inp_basis basis, const inp_change *change) {
    double weight = sample_weight(diff, side, change->costs);
    return basis != INP_PER_RUN && change->burst > 2 * weight ? 1.25 * change->burst : weight;
}

/* This is the G-test of two Poisson counts, with a correction for small ones. Large counts are
 * known no better than the spread. The two do not add up, since a function that runs in one piece,
 * and so has the most spread, gets its samples like clockwork. */
double inp_diff_statistic(const inp_diff *diff, inp_basis basis, const inp_change *change,
                          double factor) {
    double counts[INP_SIDES] = {0}, exposures[INP_SIDES] = {0};
    for (int i = 0; i < INP_SIDES; i++) {
        double weight = weight_of(diff, i, basis, change);
        counts[i] = (double)change->costs[i].value / weight;
        exposures[i] = extent_of(diff, i, basis) * (i == INP_AFTER ? factor : 1) / weight;
    }
    double all = counts[0] + counts[1], share = exposures[0] / (exposures[0] + exposures[1]);
    const double expected[] = {all * share, all * (1 - share)}, correction = 0.5;
    if (!(fabs(counts[0] - expected[0]) > correction)) return 0;
    double statistic = 0, spread = spread_of(diff, basis, change);
    for (int i = 0; i < INP_SIDES; i++) {
        double count = counts[i] + (counts[i] < expected[i] ? correction : -correction);
        statistic += 2 * count * log(count / expected[i]);
    }
    return statistic / fmax(1, spread * spread * all * share * (1 - share));
}

double inp_diff_misfit(const inp_diff *diff, inp_basis basis, double factor) {
    double sum = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        if (!row->is_unsure)
            sum +=
                fmin(inp_diff_statistic(diff, basis, &row->self_change, factor), INP_MOST_MISFIT);
    }
    return sum;
}

/* The tail of the chi-squared distribution is a little less than this. */
double inp_diff_p_value(double statistic) {
    return statistic > 1 ? sqrt(2 / (M_PI * statistic)) * exp(-statistic / 2) : 1;
}

static bool is_unlikely(const inp_diff *diff, const inp_change *change, double factor,
                        double chance) {
    double statistic = inp_diff_statistic(diff, diff->basis, change, factor);
    chance *= (double)change->costs[INP_BEFORE].value + (double)change->costs[INP_AFTER].value;
    return inp_diff_p_value(statistic) < chance;
}

static double ratio_of(const inp_change *change) {
    const double *rates = change->rates;
    return rates[INP_BEFORE] > 0  ? rates[INP_AFTER] / rates[INP_BEFORE]
           : rates[INP_AFTER] > 0 ? INFINITY
                                  : 1;
}

static void set_rates(const inp_diff *diff, inp_change *change) {
    for (int i = 0; i < INP_SIDES; i++)
        change->rates[i] = (double)change->costs[i].value / diff->sides[i].extent;
}

/* A real change lies beyond both no change and the drift, unless the drift is all there is to
 * measure it against. */
static void judge(const inp_diff *diff, inp_change *change, double chance) {
    double ratio = ratio_of(change);
    bool beyond_none = is_unlikely(diff, change, 1, chance),
         beyond_drift = is_unlikely(diff, change, diff->drift, chance);
    change->growth = ratio / (diff->is_relative ? diff->drift : 1) - 1;
    change->is_real = beyond_drift && !change->is_excused &&
                      (diff->is_relative || (beyond_none && (ratio > 1) == (ratio > diff->drift)));
    change->exceeds_noise = beyond_none || change->is_real;
}

bool inp_diff_has_one_factor(const inp_diff *diff) {
    INP_EACH_DIFF_ROW (diff, row) {
        if (is_unlikely(diff, &row->self_change, ratio_of(&diff->whole), diff->chances.self) ||
            is_unlikely(diff, &row->total_change, ratio_of(&diff->whole), diff->chances.total))
            return false;
    }
    return true;
}

static bool agrees(const inp_diff *diff, const inp_diff_row *row, double factor) {
    return !row->is_unsure &&
           inp_diff_statistic(diff, diff->basis, &row->self_change, factor) < INP_MOST_MISFIT;
}

/* Returns the combined growth of the functions that agree with `factor`. */
static double refine(const inp_diff *diff, double factor) {
    double sums[INP_SIDES] = {0};
    INP_EACH_DIFF_ROW (diff, row) {
        if (!agrees(diff, row, factor)) continue;
        for (int i = 0; i < INP_SIDES; i++)
            sums[i] += row->self_change.rates[i];
    }
    return sums[INP_BEFORE] > 0 && sums[INP_AFTER] > 0 ? sums[INP_AFTER] / sums[INP_BEFORE]
                                                       : factor;
}

/* Returns the factor, up to `most` either way, that clearly more functions agree with than with no
 * change, or else 1. Of two that are as good, the smaller wins, but with `must_be_sole` neither
 * does. */
static double common_factor(const inp_diff *diff, double most, bool must_be_sole) {
    const inp_diff_row *rows = INP_ITEMS(diff->rows, inp_diff_row);
    size_t count = INP_COUNT(diff->rows, inp_diff_row);
    if (count > MOST_CANDIDATES) count = MOST_CANDIDATES;
    double misfits[MOST_CANDIDATES], best = 1, margin = INP_MOST_MISFIT / 2;
    double least = inp_diff_misfit(diff, diff->basis, 1) - margin;
    for (size_t i = 0; i < count; i++) {
        double factor = ratio_of(&rows[i].self_change);
        misfits[i] = INFINITY;
        if (factor > most || factor < 1 / most) continue;
        misfits[i] = inp_diff_misfit(diff, diff->basis, factor) + fabs(log(factor));
        if (misfits[i] >= least) continue;
        least = misfits[i];
        best = factor;
    }
    if (best == 1) return 1;
    for (size_t i = 0; must_be_sole && i < count; i++)
        if (misfits[i] < least + margin && !agrees(diff, &rows[i], best)) return 1;
    best = refine(diff, best);
    return best > most || best < 1 / most ? 1 : best;
}

/* Returns whether as many functions agree with one that has changed as with those that have not. */
static bool has_rival(const inp_diff *diff) {
    double enough = inp_diff_misfit(diff, diff->basis, diff->drift) + INP_MOST_MISFIT / 2;
    size_t tried = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        double factor = ratio_of(&row->self_change);
        if (row->self_change.is_real && factor > 0 && isfinite(factor) &&
            tried++ < MOST_CANDIDATES && inp_diff_misfit(diff, diff->basis, factor) < enough)
            return true;
    }
    return false;
}

/* Shares that the user has asked for are taken as they are, with no drift. */
static bool are_shares_asked(const inp_diff *diff) {
    return diff->basis == INP_PER_TOTAL && diff->basis_reason == INP_REASON_ASKED;
}

/* A job that took as long both times may be a loop that ends by the clock. */
static void find_drift(inp_diff *diff) {
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    bool is_busy = before->runs.busy > INP_BUSY_SHARE && after->runs.busy > INP_BUSY_SHARE;
    bool is_timed =
        diff->basis == INP_PER_SECOND ||
        fabs(before->seconds / before->runs.count - after->seconds / after->runs.count) <
            0.02 * before->seconds / before->runs.count;
    diff->is_zero_sum =
        diff->basis == INP_PER_TOTAL ||
        (is_busy && is_timed && !diff->whole.is_real && inp_type_is_timed(diff->type));
    if (are_shares_asked(diff)) return;
    diff->drift = common_factor(diff, diff->is_zero_sum ? 1000 : MOST_DRIFT, diff->is_zero_sum);
    diff->is_relative = diff->is_zero_sum && diff->drift != 1;
    /* A loss that is too slight to measure against still excuses those that share it. */
    if (diff->is_zero_sum && !diff->is_relative) diff->drift = refine(diff, 1);
}

static void mark_slack(inp_change *change, double gain) {
    double loss = change->rates[INP_BEFORE] - change->rates[INP_AFTER];
    change->is_excused = change->is_wait && loss * gain > 0 && fabs(loss) < 1.5 * fabs(gain);
}

/* Each second of a thread's is spent somewhere, so what its work gains, its waiting loses. */
static void find_slack(inp_diff *diff) {
    double gain = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_change *change = &row->self_change;
        if (!change->is_wait) gain += change->rates[INP_AFTER] - change->rates[INP_BEFORE];
    }
    if (diff->basis != INP_PER_SECOND) gain = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        mark_slack(&row->self_change, gain);
        mark_slack(&row->total_change, gain);
    }
}

/* A brief job varies too much for its whole to tell by itself. But it has changed if it moved by a
 * tenth, and most of that is the real changes of its functions. */
static bool is_whole_explained(const inp_diff *diff) {
    if (diff->basis != INP_PER_RUN || diff->is_zero_sum || fabs(diff->whole.growth) < 0.1)
        return false;
    double explained = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_change *change = &row->self_change;
        if (change->is_real) explained += change->rates[INP_AFTER] - change->rates[INP_BEFORE];
    }
    return explained / (diff->whole.rates[INP_AFTER] - diff->whole.rates[INP_BEFORE]) > 2.0 / 3;
}

/* What ran early on the longer side, and as much as on the other, does not come at a rate. It is
 * the part of a start-up that overlaps with the load, such as the imports of a first request. */
static void excuse_warm_up(inp_diff *diff) {
    enum { LEAST_SAMPLES = 15, MOST_LATE_BITS = 3 };
    double lengthening = inp_diff_lengthening(diff);
    if (diff->basis != INP_PER_SECOND || fabs(lengthening) < log(1.5)) return;
    int longer = lengthening > 0 ? INP_AFTER : INP_BEFORE;
    INP_EACH_DIFF_ROW (diff, row) {
        if (!row->presence[longer] || row->total_change.costs[longer].samples < LEAST_SAMPLES ||
            __builtin_popcountll(row->presence[longer] >> 32) > MOST_LATE_BITS)
            continue;
        inp_change *changes[] = {&row->self_change, &row->total_change};
        for (size_t i = 0; i < INP_LENGTH(changes); i++)
            changes[i]->is_excused |=
                inp_diff_statistic(diff, INP_PER_RUN, changes[i], 1) < INP_MOST_MISFIT;
    }
}

static int compare_rows(const void *left, const void *right) {
    const inp_diff_row *a = left, *b = right;
    double order = inp_change_size(&b->self_change) - inp_change_size(&a->self_change);
    if (order == 0) order = inp_change_size(&b->total_change) - inp_change_size(&a->total_change);
    if (order != 0) return order < 0 ? -1 : 1;
    int by_name =
        inp_text_compare(inp_string_at(a->profile, inp_function_at(a->profile, a->function)->name),
                         inp_string_at(b->profile, inp_function_at(b->profile, b->function)->name));
    return by_name ? by_name : (a->number > b->number) - (a->number < b->number);
}

static int compare_groups(const void *left, const void *right) {
    const inp_diff_group *a = left, *b = right;
    double order = inp_change_size(&b->change) - inp_change_size(&a->change);
    if (order == 0)
        order = a->key != b->key ? (double)a->key - b->key : (double)a->value - b->value;
    return (order > 0) - (order < 0);
}

void inp_diff_judge(inp_diff *diff, inp_basis basis) {
    diff->basis = basis;
    diff->drift = 1;
    diff->is_relative = diff->has_rival = false;
    for (int i = 0; i < INP_SIDES; i++)
        diff->sides[i].extent = extent_of(diff, i, basis);
    set_rates(diff, &diff->whole);
    judge(diff, &diff->whole, diff->chances.whole);
    INP_EACH_DIFF_ROW (diff, row) {
        set_rates(diff, &row->self_change);
        set_rates(diff, &row->total_change);
    }
    qsort(diff->rows.data, INP_COUNT(diff->rows, inp_diff_row), sizeof(inp_diff_row), compare_rows);
    find_drift(diff);
    find_slack(diff);
    excuse_warm_up(diff);
    INP_EACH_DIFF_ROW (diff, row) {
        judge(diff, &row->self_change, diff->chances.self);
        judge(diff, &row->total_change, diff->chances.total);
        /* A caller of everything cannot grow, so it has not grown against the rest either. */
        row->total_change.is_real &=
            !diff->is_relative || is_unlikely(diff, &row->total_change, 1, diff->chances.total);
        if (row->is_unsure) row->self_change.is_real = row->total_change.is_real = false;
    }
    diff->whole.is_real |= is_whole_explained(diff);
    diff->has_rival = diff->is_zero_sum && !are_shares_asked(diff) && has_rival(diff);
    INP_EACH_DIFF_GROUP (diff, group) {
        set_rates(diff, &group->change);
        judge(diff, &group->change, diff->chances.group);
    }
    if (diff->groups.size)
        qsort(diff->groups.data, INP_COUNT(diff->groups, inp_diff_group), sizeof(inp_diff_group),
              compare_groups);
}
