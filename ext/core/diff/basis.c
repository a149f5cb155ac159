#include "diff/basis.h"

#include <math.h>

#include "diff/durations.h"
#include "diff/significance.h"

/* What ended the sampling. */
typedef enum cause { BY_WORK, BY_EITHER, BY_TIME } cause;

static cause cause_of(inp_ending ending) {
    if (ending == INP_ENDING_EXIT || ending == INP_ENDING_BLOCK) return BY_WORK;
    return ending == INP_ENDING_NONE || ending >= INP_ENDING_SIGNAL ? BY_TIME : BY_EITHER;
}

/* A side that was cut short is no whole run. One that does not say is like the other. */
static cause cause_of_both(const inp_diff *diff) {
    inp_ending before = diff->sides[INP_BEFORE].runs.ending,
               after = diff->sides[INP_AFTER].runs.ending;
    cause a = cause_of(before ? before : after), b = cause_of(after ? after : before);
    return a > b ? a : b;
}

static bool has_ending(const inp_diff *diff, inp_ending ending) {
    return diff->sides[INP_BEFORE].runs.ending == ending ||
           diff->sides[INP_AFTER].runs.ending == ending;
}

/* Each of a server's workers has a load of its own. Other processes may just be waiting for each
 * other, so their loads are added. */
static bool is_less_busy_than(const inp_diff_side *side, double share) {
    inp_ending ending = side->runs.ending;
    bool may_take_turns = cause_of(ending) == BY_WORK || ending == INP_ENDING_STOP;
    double busy = may_take_turns ? side->runs.load : side->runs.busy;
    return busy >= 0 && busy < share;
}

static bool has_time_to_spare(const inp_diff_side *side) {
    return is_less_busy_than(side, INP_BUSY_SHARE);
}

/* Returns how far the time without work kept pace with the duration: 1 for a server, and 0 for a
 * job that waits as long as before. */
static double pace_of_waiting(const inp_diff *diff) {
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    return inp_diff_log_growth(diff, (1 - before->runs.busy) * before->seconds,
                               fmax(1 - after->runs.busy, 0.001) * after->seconds) /
           inp_diff_lengthening(diff);
}

/* Returns how far the time with work kept pace with the duration. It is 0 for a job whose waits
 * alone grew. */
static double pace_of_work(const inp_diff *diff) {
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    return inp_diff_log_growth(diff, before->runs.busy * before->seconds,
                               after->runs.busy * after->seconds) /
           inp_diff_lengthening(diff);
}

/* Round durations speak for a server, so that briefer pauses will do. */
bool inp_diff_is_steady(const inp_diff *diff) {
    double most = inp_diff_lasted_round_times(diff) ? 0.9 : INP_BUSY_SHARE;
    return is_less_busy_than(&diff->sides[INP_BEFORE], most) &&
           is_less_busy_than(&diff->sides[INP_AFTER], most) && pace_of_waiting(diff) > 1.0 / 3 &&
           (diff->type != INP_TYPE_WALL || pace_of_work(diff) > 0.5);
}

/* Returns whether the shorter side waited, and the longer for no longer. */
static bool waited_alike(const inp_diff *diff) {
    const inp_diff_side *sides = diff->sides;
    return sides[INP_BEFORE].runs.busy >= 0 && sides[INP_AFTER].runs.busy >= 0 &&
           has_time_to_spare(&sides[inp_diff_lengthening(diff) > 0 ? INP_BEFORE : INP_AFTER]) &&
           fabs(pace_of_waiting(diff)) < 0.2;
}

/* Returns whether a function that has changed per second is as it was per run. */
static bool has_job_like_function(const inp_diff *diff) {
    INP_EACH_DIFF_ROW (diff, row) {
        if (row->self_change.is_real &&
            inp_diff_statistic(diff, INP_PER_RUN, &row->self_change, 1) < INP_MOST_MISFIT / 2)
            return true;
    }
    return false;
}

/* Returns a number that differs if the verdicts on the whole or on the functions do. It is 0 if no
 * change is real. */
static uint64_t digest_verdicts(const inp_diff *diff) {
    uint64_t digest = diff->whole.is_real ? 1U + (diff->whole.growth > 0) : 0;
    INP_EACH_DIFF_ROW (diff, row) {
        uint64_t code = 2 * (uint64_t)row->number + (row->self_change.growth > 0) + 3;
        if (row->self_change.is_real) digest += code * code * code;
    }
    return digest;
}

static bool has_changed_function(const inp_diff *diff) {
    INP_EACH_DIFF_ROW (diff, row) {
        if (row->self_change.is_real) return true;
    }
    return false;
}

/* A job that waits for each item, or shares its core with others, looks as steady as a server. So
 * more is needed: a handler for SIGTERM, round durations, or a change in which the other functions
 * had no part. In wall time, a wait for a core can make such a change. */
static bool is_a_server(const inp_diff *diff) {
    return inp_diff_is_steady(diff) && !has_job_like_function(diff) &&
           (has_ending(diff, INP_ENDING_SHUTDOWN) || inp_diff_lasted_round_times(diff) ||
            (diff->type != INP_TYPE_WALL && has_changed_function(diff)));
}

/* The main thread of the only process did next to nothing, as when it sleeps beside a server. */
static bool main_thread_was_idle(const inp_diff_side *side) {
    const inprof_profile *profile = side->profile;
    if (profile->process_ids.count != 1 || profile->has_imports) return false;
    int64_t own = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++)
        if ((int64_t)inp_thread_at(profile, inp_site_at(profile, site)->thread)->id ==
            (int64_t)inp_process_at(profile, 0)->pid)
            own = inp_sum(own, inp_total_at(profile, site)->of[INP_TYPE_CPU]);
    return own < profile->total.of[INP_TYPE_CPU] / 50;
}

/* A loop that is always busy until a deadline does not pass, since a job that is made of the same
 * loop leaves the same samples. */
static bool is_a_timed_load(const inp_diff *diff, double advantage) {
    return inp_diff_ended_by_the_clock(diff) && !has_job_like_function(diff) &&
           ((advantage < -0.5 && inp_diff_is_steady(diff)) ||
            (main_thread_was_idle(&diff->sides[INP_BEFORE]) &&
             main_thread_was_idle(&diff->sides[INP_AFTER])));
}

/* An exit speaks for a job, but a stop does not, so that a clock is enough. That holds for one
 * thread, whose steps would show if they had grown longer. */
static bool was_stopped_by_the_clock(const inp_diff *diff) {
    for (int i = 0; i < INP_SIDES; i++) {
        const inp_diff_side *side = &diff->sides[i];
        if (side->runs.ending != INP_ENDING_STOP || side->profile->stats.threads > 1) return false;
    }
    return inp_diff_ended_by_the_clock(diff) && !has_job_like_function(diff);
}

/* Returns whether both sides worked from a call of start to a call of stop, for no round time. */
static bool worked_until_stop(const inp_diff *diff) {
    for (int i = 0; i < INP_SIDES; i++) {
        const inp_runs *runs = &diff->sides[i].runs;
        if (runs->load < INP_BUSY_SHARE || runs->ending == INP_ENDING_SHUTDOWN) return false;
    }
    return has_ending(diff, INP_ENDING_STOP) && !inp_diff_lasted_round_times(diff);
}

static int larger_side(const inp_diff *diff) {
    const inp_cost *whole = diff->whole.costs;
    return whole[INP_AFTER].value > whole[INP_BEFORE].value ? INP_AFTER : INP_BEFORE;
}

static double share_of(const inp_diff *diff, const inp_change *change, int side) {
    return (double)change->costs[side].value / (double)diff->whole.costs[side].value;
}

/* Returns whether one function has nearly all the self time, as a helper does that all the others
 * call. */
static bool has_one_helper(const inp_diff *diff) {
    INP_EACH_DIFF_ROW (diff, row) {
        if (share_of(diff, &row->self_change, INP_BEFORE) > 0.8 &&
            share_of(diff, &row->self_change, INP_AFTER) > 0.8)
            return true;
    }
    return false;
}

static double misfit_of(const inp_diff *diff, const inp_change *change, double factor) {
    return fmin(inp_diff_statistic(diff, INP_PER_RUN, change, factor), INP_MOST_MISFIT);
}

/* Both bases are held to the noise of runs, so that neither wins by being the more lenient. It is
 * positive if the functions agree better per run. One helper has no others to agree with, so then
 * the totals of its large callers count, unless they are the whole. */
static double advantage_of_runs(const inp_diff *diff) {
    const inp_diff_side *sides = diff->sides;
    double factor =
        exp(inp_diff_log_growth(diff, sides[INP_BEFORE].extent, sides[INP_AFTER].extent));
    double advantage = 0;
    bool has_callers = false, has_helper = has_one_helper(diff);
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_change *total = &row->total_change;
        double share = share_of(diff, total, larger_side(diff));
        if (!has_helper || row->is_unsure || share < 0.1 || share > 0.8) continue;
        has_callers = true;
        advantage += misfit_of(diff, total, factor) - misfit_of(diff, total, 1);
    }
    if (!has_callers)
        advantage =
            inp_diff_misfit(diff, INP_PER_RUN, factor) - inp_diff_misfit(diff, INP_PER_RUN, 1);
    return advantage / INP_MOST_MISFIT;
}

/* Returns the share of the larger side whose functions are unchanged per run. The functions of a
 * start-up are many, and have little of a server's time. */
static double share_agreeing_per_run(const inp_diff *diff) {
    double sum = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        if (inp_diff_statistic(diff, INP_PER_RUN, &row->self_change, 1) < INP_MOST_MISFIT)
            sum += share_of(diff, &row->self_change, larger_side(diff));
    }
    return sum;
}

typedef struct choice {
    inp_basis basis;
    inp_basis_reason basis_reason;
} choice;

/* Chooses for sides that ended with their work, which may have been to serve until a deadline. */
static choice choose_for_whole_runs(const inp_diff *diff, double advantage) {
    const choice per_run = {INP_PER_RUN, INP_REASON_ENDINGS};
    if (advantage > 0.5 || inp_diff_slowdown(diff) != INP_SLOWDOWN_NONE) return per_run;
    if (is_a_timed_load(diff, advantage)) return (choice){INP_PER_SECOND, INP_REASON_CLOCK};
    return inp_diff_ended_by_the_clock(diff) || (advantage < -0.5 && inp_diff_is_steady(diff))
               ? (choice){INP_PER_SECOND, INP_REASON_NONE}
               : per_run;
}

/* Chooses for sides whose endings fit a job as well as a server. */
static choice choose_by_samples(const inp_diff *diff, double advantage) {
    if (fabs(inp_diff_lengthening(diff)) < 0.03) return (choice){INP_PER_SECOND, INP_REASON_EITHER};
    if (advantage > 0.5) return (choice){INP_PER_RUN, INP_REASON_AGREEMENT};
    inp_slowdown slowdown = inp_diff_slowdown(diff);
    if (slowdown == INP_SLOWDOWN_CERTAIN) return (choice){INP_PER_RUN, INP_REASON_STEPS};
    if (slowdown == INP_SLOWDOWN_NONE && advantage < -0.5 && is_a_server(diff))
        return (choice){INP_PER_SECOND, INP_REASON_AGREEMENT};
    if (slowdown == INP_SLOWDOWN_NONE &&
        (is_a_timed_load(diff, advantage) || (advantage < -0.5 && was_stopped_by_the_clock(diff))))
        return (choice){INP_PER_SECOND, INP_REASON_CLOCK};
    if (waited_alike(diff)) return (choice){INP_PER_RUN, INP_REASON_WAITING};
    if (worked_until_stop(diff)) return (choice){INP_PER_RUN, INP_REASON_BUSY};
    return (choice){INP_PER_SECOND, INP_REASON_NONE};
}

/* The verdicts are those per second, or of shares. An advantage of 1 is what one function can give.
 */
static choice choose(const inp_diff *diff) {
    const choice unknown = {diff->basis, INP_REASON_NONE},
                 agreed = {INP_PER_RUN, INP_REASON_AGREEMENT};
    double advantage = advantage_of_runs(diff);
    if (diff->basis == INP_PER_TOTAL) {
        if (advantage > 0.5) return agreed;
        if (advantage > -0.5 || has_job_like_function(diff)) return unknown;
        return (choice){INP_PER_TOTAL, INP_REASON_SHARES};
    }
    cause ended = cause_of_both(diff);
    if (ended == BY_WORK) return choose_for_whole_runs(diff, advantage);
    if (ended == BY_EITHER) return choose_by_samples(diff, advantage);
    if (advantage < 1.5) return (choice){INP_PER_SECOND, INP_REASON_ENDINGS};
    /* A server is often ended some time after it has had a fixed number of requests. */
    if (has_ending(diff, INP_ENDING_TIME) || share_agreeing_per_run(diff) < 0.25) return unknown;
    return agreed;
}

static int sign_of(const inp_change *change) {
    return !change->is_real ? 0 : change->growth > 0 ? 1 : -1;
}

static void note_sign(inp_change *change) {
    change->sign_per_run = sign_of(change);
}

static void keep_if_same_sign(inp_change *change) {
    change->is_real &= sign_of(change) == change->sign_per_run;
}

static void visit_changes(inp_diff *diff, void (*visit)(inp_change *change)) {
    visit(&diff->whole);
    INP_EACH_DIFF_ROW (diff, row) {
        visit(&row->self_change);
        visit(&row->total_change);
    }
    INP_EACH_DIFF_GROUP (diff, group) {
        visit(&group->change);
    }
}

void inp_diff_judge_on_both(inp_diff *diff) {
    inp_diff_judge(diff, INP_PER_RUN);
    visit_changes(diff, note_sign);
    inp_diff_judge(diff, inp_diff_rate_basis(diff));
    visit_changes(diff, keep_if_same_sign);
}

void inp_diff_choose_basis(inp_diff *diff) {
    inp_diff_judge(diff, inp_diff_rate_basis(diff));
    choice chosen = choose(diff);
    if (chosen.basis_reason == INP_REASON_NONE) {
        uint64_t verdicts = digest_verdicts(diff);
        inp_diff_judge(diff, INP_PER_RUN);
        /* The sizes of real changes differ between the bases by as much as the durations do. */
        if (digest_verdicts(diff) == verdicts &&
            (verdicts == 0 || fabs(inp_diff_lengthening(diff)) < 0.2))
            chosen.basis_reason = INP_REASON_EITHER;
    }
    diff->basis_reason = chosen.basis_reason;
    if (chosen.basis_reason == INP_REASON_NONE)
        inp_diff_judge_on_both(diff);
    else if (diff->basis != chosen.basis)
        inp_diff_judge(diff, chosen.basis);
}

inp_diff *inp_diff_judge_as_load(inp_diff *diff) {
    if (diff->rest) diff = diff->rest;
    inp_diff_judge(diff, inp_diff_rate_basis(diff));
    return diff;
}

/* A user who asks for rates gets those of the whole recording, unless its ending suggests a
 * server. */
bool inp_diff_may_have_start_up(const inp_diff *diff) {
    if (diff->basis_reason == INP_REASON_ASKED && has_ending(diff, INP_ENDING_UNKNOWN))
        return false;
    return cause_of_both(diff) != BY_WORK || has_time_to_spare(&diff->sides[INP_BEFORE]) ||
           has_time_to_spare(&diff->sides[INP_AFTER]);
}
