#include "diff/durations.h"

#include <math.h>

/* A thing has kept pace with the duration if it has this share of its growth, in logarithms. */
#define LEAST_PACE 0.7

enum { BITS = 64 };

double inp_diff_log_growth(const inp_diff *diff, double before, double after) {
    return log(after / diff->sides[INP_AFTER].runs.count) -
           log(before / diff->sides[INP_BEFORE].runs.count);
}

double inp_diff_lengthening(const inp_diff *diff) {
    return inp_diff_log_growth(diff, diff->sides[INP_BEFORE].seconds,
                               diff->sides[INP_AFTER].seconds);
}

/* Returns whether both times are whole seconds, give or take so much. */
static bool are_whole(const double seconds[INP_SIDES], double less, double more) {
    for (int i = 0; i < INP_SIDES; i++)
        if (seconds[i] + less < 1 || fmod(seconds[i] + less, 1) > less + more) return false;
    return true;
}

/* A start and an end add to both times alike, and a last request to each by itself. */
static bool are_timed(const double seconds[INP_SIDES]) {
    double difference = fabs(seconds[INP_AFTER] - seconds[INP_BEFORE]);
    return difference > fmin(seconds[INP_BEFORE], seconds[INP_AFTER]) / 4 &&
           (are_whole(seconds, 0.01, 0.1) ||
            (are_whole(seconds, 0.01, 0.3) && fabs(remainder(difference, 1)) < 0.025));
}

static bool are_round(const double seconds[INP_SIDES]) {
    return are_whole(seconds, 0.1, 0.25);
}

/* The clock may have been started before the start-up, or after it. */
static bool durations_pass(const inp_diff *diff, bool (*test)(const double seconds[INP_SIDES])) {
    double with[INP_SIDES], without[INP_SIDES];
    for (int i = 0; i < INP_SIDES; i++) {
        const inp_diff_side *side = &diff->sides[i];
        without[i] = side->seconds / side->runs.count;
        with[i] = without[i] + (double)side->start_up / 1e6;
    }
    return test(with) || test(without);
}

bool inp_diff_lasted_round_times(const inp_diff *diff) {
    return durations_pass(diff, are_round);
}

bool inp_diff_ended_by_the_clock(const inp_diff *diff) {
    return durations_pass(diff, are_timed);
}

static bool keeps_pace(const inp_diff *diff, double before, double after) {
    return log(after / before) / inp_diff_lengthening(diff) > LEAST_PACE;
}

static int count_bits(uint64_t bits) {
    return __builtin_popcountll(bits);
}

static int longest_absence(uint64_t presence) {
    int length = 0;
    for (uint64_t absence = ~presence; absence; absence &= absence << 1)
        length++;
    return length;
}

/* Returns whether a large function was absent for a part of each side, and both it and that part
 * grew with the duration. In a server, the time between two requests does not depend on the
 * duration. */
static bool has_longer_phase(const inp_diff *diff, const inp_diff_row *row) {
    enum { LEAST_BITS = 4, LEAST_SAMPLES_MISSED = 10 };
    const inp_cost *costs = row->total_change.costs;
    double absences[INP_SIDES], missed = 0;
    for (int i = 0; i < INP_SIDES; i++) {
        uint64_t presence = row->presence[i];
        if (!presence || costs[i].value < diff->whole.costs[i].value / 10) return false;
        int bits = longest_absence(presence);
        if (bits < LEAST_BITS) return false;
        absences[i] = bits * diff->sides[i].seconds;
        missed = fmax(missed, (double)costs[i].samples * bits / (BITS - bits));
    }
    return missed > (double)LEAST_SAMPLES_MISSED &&
           keeps_pace(diff, absences[INP_BEFORE], absences[INP_AFTER]) &&
           keeps_pace(diff, (double)costs[INP_BEFORE].value, (double)costs[INP_AFTER].value);
}

static bool has_longer_steps(const inp_diff *diff) {
    double lengths[INP_SIDES];
    for (int i = 0; i < INP_SIDES; i++) {
        if (!diff->sides[i].steps) return false;
        lengths[i] = (double)diff->whole.costs[i].value / (double)diff->sides[i].steps;
    }
    return keeps_pace(diff, lengths[INP_BEFORE], lengths[INP_AFTER]);
}

/* A server's load may begin late or end early by any time, and one that has a single function has
 * few steps however long it runs. So those signs leave a doubt. */
inp_slowdown inp_diff_slowdown(const inp_diff *diff) {
    enum { LEAST_STEPS = 10 };
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    if (fabs(inp_diff_lengthening(diff)) < log(1.5) || before->runs.count + after->runs.count > 2)
        return INP_SLOWDOWN_NONE;
    bool may_be = has_longer_steps(diff);
    if (may_be && after->runs.ending == INP_ENDING_STOP && before->steps >= LEAST_STEPS &&
        after->steps >= LEAST_STEPS)
        return INP_SLOWDOWN_CERTAIN;
    int longer = after->seconds > before->seconds ? INP_AFTER : INP_BEFORE;
    uint64_t shared = UINT64_MAX;
    int fewest = BITS;
    INP_EACH_DIFF_ROW (diff, row) {
        if (!has_longer_phase(diff, row)) continue;
        may_be = true;
        shared &= row->presence[longer];
        if (count_bits(row->presence[longer]) < fewest) fewest = count_bits(row->presence[longer]);
    }
    /* Phases that took turns have little time in common. */
    if (2 * count_bits(shared) < fewest) return INP_SLOWDOWN_CERTAIN;
    return may_be ? INP_SLOWDOWN_POSSIBLE : INP_SLOWDOWN_NONE;
}
