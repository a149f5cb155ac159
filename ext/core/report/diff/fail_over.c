/* `--fail-over`, by which a comparison can fail a build. */
#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "report/diff/views.h"

/* A part counts if it has more than this share of the later side. */
#define LEAST_SHARE 0.01

static bool is_over(const inp_diff *diff, const inp_change *change, double limit) {
    return change->is_real && change->growth > limit &&
           change->rates[INP_AFTER] > LEAST_SHARE * diff->whole.rates[INP_AFTER];
}

static void put_text(inp_text_writer *out, inprof_text text) {
    enum { LONGEST = 60 };
    inp_text_writer_tail(out, text, LONGEST);
}

/* Returns a change that is over the limit, or NULL, and writes its name. A function's own time
 * tells more than the whole or a total does. */
static const inp_change *find_excess(const inp_diff *diff, double limit, inp_text_writer *name) {
    INP_EACH_DIFF_ROW (diff, row) {
        if (!is_over(diff, &row->self_change, limit)) continue;
        put_text(name, inp_diff_name(row));
        return &row->self_change;
    }
    if (is_over(diff, &diff->whole, limit)) {
        put_text(name, inp_text_of("the whole"));
        return &diff->whole;
    }
    INP_EACH_DIFF_GROUP (diff, group) {
        if (!is_over(diff, &group->change, limit)) continue;
        put_text(name, inp_string_at(diff->sides[INP_AFTER].profile, group->key));
        put_text(name, inp_text_of("="));
        put_text(name, inp_string_at(diff->sides[INP_AFTER].profile, group->value));
        return &group->change;
    }
    INP_EACH_DIFF_ROW (diff, row) {
        if (!is_over(diff, &row->total_change, limit)) continue;
        put_text(name, inp_diff_name(row));
        return &row->total_change;
    }
    return NULL;
}

static bool fails(const inp_diff *diff, double limit, inprof_error *reason) {
    inp_text_writer name = {0};
    const inp_change *change = find_excess(diff, limit, &name);
    if (change)
        inp_fail(reason, INPROF_BAD_STATE,
                 "%.*s grew by more than fail-over allows: %s to %s%s (%s)", (int)name.out.size,
                 name.out.data ? name.out.data : "",
                 inp_diff_format_rate(diff, change->rates[INP_BEFORE]).text,
                 inp_diff_format_rate(diff, change->rates[INP_AFTER]).text,
                 diff->basis == INP_PER_RUN ? " per run" : "", inp_diff_format_growth(change).text);
    inp_buffer_free(&name.out);
    return change != NULL;
}

/* Where the basis is in doubt, only what both bases say is an answer. */
inp_gate_result inp_diff_gate(inp_diff *diff, double limit, inprof_error *reason) {
    inp_basis basis = diff->basis;
    bool is_in_doubt = inp_diff_is_in_doubt(diff), fails_per_run = false;
    if (is_in_doubt) {
        inp_diff_judge(diff, INP_PER_RUN);
        fails_per_run = fails(diff, limit, NULL);
    }
    bool has_failed = fails(is_in_doubt ? inp_diff_judge_as_load(diff) : diff, limit, reason);
    if (diff->basis_reason == INP_REASON_NONE) inp_diff_judge_on_both(diff);
    if (has_failed && (fails_per_run || diff->basis_reason != INP_REASON_NONE))
        return INP_GATE_FAILED;
    if (!has_failed && diff->has_rival && diff->basis_reason != INP_REASON_NONE) {
        inp_fail(reason, INPROF_BAD_STATE,
                 "fail-over cannot tell whether a function shrank or the others grew: compare runs "
                 "that do the same work");
        return INP_GATE_UNKNOWN;
    }
    if (!has_failed && !fails_per_run && diff->basis_reason != INP_REASON_ONLY)
        return INP_GATE_PASSED;
    inp_fail(
        reason, INPROF_BAD_STATE,
        "fail-over cannot tell whether anything grew, since that depends on the basis: give %s",
        diff->basis_reason == INP_REASON_ONLY ? "--shares, or a type other than samples"
        : basis == INP_PER_SECOND             ? "--per run for a job, or --per second for a load"
                                              : "--per run for a job, or --shares for a load");
    return INP_GATE_UNKNOWN;
}
