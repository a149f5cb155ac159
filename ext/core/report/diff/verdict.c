/* The verdict of a comparison in words, for its text and its page. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "matching/distinct_names.h"
#include "report/diff/views.h"

inp_formatted inp_diff_format_rate(const inp_diff *diff, double rate) {
    const double million = 1e6;
    if (diff->basis == INP_PER_TOTAL)
        return inp_format_share((uint64_t)(rate * million), (uint64_t)million);
    inp_formatted formatted =
        inp_format_amount(diff->type, rate < 9e18 ? (int64_t)(rate + 0.5) : INT64_MAX);
    size_t size = strlen(formatted.text);
    if (diff->basis == INP_PER_SECOND)
        snprintf(formatted.text + size, sizeof formatted.text - size, "/s");
    return formatted;
}

static inp_formatted format_percent(double growth) {
    inp_formatted formatted;
    snprintf(formatted.text, sizeof formatted.text, "%+" PRId64 "%%",
             (int64_t)round(fmin(100 * growth, 1e18)));
    return formatted;
}

inp_formatted inp_diff_format_growth(const inp_change *change) {
    if (change->rates[INP_BEFORE] == 0 && change->rates[INP_AFTER] > 0)
        return (inp_formatted){"new"};
    if (change->rates[INP_AFTER] == 0 && change->rates[INP_BEFORE] > 0)
        return (inp_formatted){"gone"};
    return format_percent(change->growth);
}

static void put_whole(inp_buffer *out, const inp_diff *diff) {
    const inp_change *whole = &diff->whole;
    const char *title = inp_type_infos[diff->type].title, *per = inp_basis_names[diff->basis];
    inp_formatted before = inp_diff_format_rate(diff, whole->rates[INP_BEFORE]),
                  after = inp_diff_format_rate(diff, whole->rates[INP_AFTER]);
    if (diff->basis == INP_PER_TOTAL)
        inp_buffer_printf(out, "not compared, since figures are shares of each side's %s.", title);
    else if (whole->is_real)
        inp_buffer_printf(out, "%s %s per %s, from %s to %s. That is a real change.",
                          inp_diff_format_growth(whole).text, title, per, before.text, after.text);
    else
        inp_buffer_printf(out, "no real change in %s per %s: %s before and %s after (%s).", title,
                          per, before.text, after.text, inp_diff_format_growth(whole).text);
}

/* Returns whether the functions grew by one factor, so that none of them stands out. */
static bool grew_alike(const inp_diff *diff) {
    size_t count = 0;
    INP_EACH_DIFF_ROW (diff, row) {
        count += row->self_change.exceeds_noise;
    }
    return diff->whole.is_real && count != 1 && inp_diff_has_one_factor(diff);
}

static inprof_text file_of(const inp_diff_row *row) {
    return inp_string_at(row->profile, inp_function_at(row->profile, row->function)->file);
}

/* A function that is alone with its name on its side may have a namesake on the other. */
static size_t distinct_suffix_size(const inp_diff *diff, const inp_diff_row *own) {
    size_t most = inp_distinct_suffix_size(own->profile, own->function);
    if (most) return most;
    INP_EACH_DIFF_ROW (diff, row) {
        if (row == own || !inp_text_equal(inp_diff_name(row), inp_diff_name(own))) continue;
        size_t size = inp_distinct_suffix_size_beside(file_of(own), file_of(row));
        if (size > most) most = size;
    }
    return most;
}

static void put_name(inp_buffer *out, const inp_diff *diff, const inp_diff_row *row) {
    enum { LONGEST_NAME = 80 };
    inp_text_writer writer = {0};
    inp_text_writer_tail(&writer, inp_diff_name(row), LONGEST_NAME);
    size_t suffix_size = distinct_suffix_size(diff, row);
    if (suffix_size) {
        const inp_function *code = inp_function_at(row->profile, row->function);
        inprof_text file = file_of(row);
        inp_buffer_printf(&writer.out, " [");
        inp_text_writer_head(&writer, inp_text_from(file, file.size - suffix_size), LONGEST_NAME);
        if (code->first_line) inp_buffer_printf(&writer.out, ":%" PRIu32, code->first_line);
        inp_buffer_printf(&writer.out, "]");
    }
    out->failed |= writer.out.failed;
    inp_buffer_append(out, writer.out.data, writer.out.size);
    inp_buffer_free(&writer.out);
}

/* A helper that many call grows when one of them does. That one has most of the same change in its
 * total, and so has changed by more for its size. */
static void put_caller(inp_buffer *out, const inp_diff *diff, const inp_change *helper) {
    const inp_diff_row *found = NULL;
    double most = 1.25 * fabs(log1p(helper->growth));
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_change *total = &row->total_change;
        if (!total->is_real || row->self_change.is_real || total->growth * helper->growth < 0 ||
            inp_change_size(total) < 0.8 * inp_change_size(helper) ||
            !(fabs(log1p(total->growth)) > most))
            continue;
        found = row;
        most = fabs(log1p(total->growth));
    }
    if (!found) return;
    inp_buffer_printf(out, " Counting what it calls, ");
    put_name(out, diff, found);
    inp_buffer_printf(out, " %s.", inp_diff_format_growth(&found->total_change).text);
}

static void put_real_functions(inp_buffer *out, const inp_diff *diff, size_t count,
                               bool of_totals) {
    enum { MOST_NAMED = 3 };
    size_t named = 0;
    const inp_change *first = NULL;
    INP_EACH_DIFF_ROW (diff, row) {
        const inp_change *change = of_totals ? &row->total_change : &row->self_change;
        if (!change->is_real || named == MOST_NAMED) continue;
        if (!first) first = change;
        inp_buffer_printf(out, "%s",
                          named++     ? ", "
                          : of_totals ? "With their callees: "
                                      : "Changed: ");
        put_name(out, diff, row);
        inp_buffer_printf(out, " %s", inp_diff_format_growth(change).text);
    }
    if (count > named) inp_buffer_printf(out, " and %zu more", count - named);
    inp_buffer_printf(out, ".");
    if (first && !of_totals) put_caller(out, diff, first);
}

static void put_functions(inp_buffer *out, const inp_diff *diff) {
    size_t own = 0, totals = 0, unsure = 0;
    bool has_moved = false;
    INP_EACH_DIFF_ROW (diff, row) {
        own += row->self_change.is_real;
        totals += row->total_change.is_real;
        unsure += row->is_unsure && row->self_change.exceeds_noise;
        has_moved |= row->self_change.exceeds_noise;
    }
    if (grew_alike(diff))
        inp_buffer_printf(out, "No function stands out: all changed alike%s.",
                          fabs(log1p(diff->whole.growth)) < log(1.5)
                              ? ", as they do on a faster or slower machine, or under another load"
                              : "");
    else if (own || totals)
        put_real_functions(out, diff, own ? own : totals, !own);
    else if (unsure)
        inp_buffer_printf(out, "Functions that could not be matched differ.");
    else
        inp_buffer_printf(out, "No function changed by more than %s.",
                          has_moved ? "the rest" : "sampling noise");
    if (diff->is_relative && own)
        inp_buffer_printf(
            out, " %s, most functions moved by %s, and percentages are against those.",
            diff->basis == INP_PER_TOTAL ? "As shares" : "Both sides were always busy",
            format_percent(diff->drift - 1).text);
    if (diff->has_rival)
        inp_buffer_printf(
            out, " But %s, so it may as well be the others that changed, the other way.",
            diff->basis == INP_PER_TOTAL ? "these are shares" : "both sides were always busy");
}

static const char *ending_words(inp_ending ending) {
    static const char *const words[INP_ENDING_COUNT] = {
        [INP_ENDING_UNKNOWN] = "does not say how it ended",
        [INP_ENDING_NONE] = "was cut short or still running",
        [INP_ENDING_EXIT] = "ran to its end",
        [INP_ENDING_SHUTDOWN] = "ended by itself or on a signal",
        [INP_ENDING_BLOCK] = "is a whole block",
        [INP_ENDING_STOP] = "ended with a call of stop",
        [INP_ENDING_SIGNAL] = "was ended by a signal",
        [INP_ENDING_TIME] = "was sampled for a time"};
    return words[ending];
}

static void put_endings(inp_buffer *out, const inp_diff *diff) {
    inp_ending before = diff->sides[INP_BEFORE].runs.ending,
               after = diff->sides[INP_AFTER].runs.ending;
    if (before == after && before == INP_ENDING_UNKNOWN)
        inp_buffer_printf(out, "neither side says how it ended");
    else if (before == after)
        inp_buffer_printf(out, "each side %s", ending_words(before));
    else
        inp_buffer_printf(out, "the first side %s and the second %s", ending_words(before),
                          ending_words(after));
}

static void put_basis(inp_buffer *out, const inp_diff *diff) {
    static const char *const reasons[] = {
        [INP_REASON_ASKED] = "as asked",
        [INP_REASON_ENDINGS] = "since ",
        [INP_REASON_AGREEMENT] = "since most functions agree on that",
        [INP_REASON_WAITING] = "since both sides waited for as long",
        [INP_REASON_CLOCK] = "since each side kept one pace for a whole number of seconds",
        [INP_REASON_STEPS] = "since both sides took the same steps, at different speeds",
        [INP_REASON_BUSY] = "since each side worked without a pause from start to stop",
        [INP_REASON_EITHER] = "and per run the verdicts are the same",
        [INP_REASON_SHARES] = "since most functions agree on those",
        [INP_REASON_ONLY] = "since the counts were taken at different rates"};
    const inp_diff_side *before = &diff->sides[INP_BEFORE], *after = &diff->sides[INP_AFTER];
    inp_buffer_printf(out, "Basis: %s%s, %s", diff->basis == INP_PER_TOTAL ? "" : "per ",
                      diff->basis == INP_PER_TOTAL ? "shares" : inp_basis_names[diff->basis],
                      reasons[diff->basis_reason]);
    if (diff->basis_reason == INP_REASON_ENDINGS) put_endings(out, diff);
    inp_buffer_printf(out, ".");
    if (diff->basis == INP_PER_RUN && before->runs.count + after->runs.count > 2)
        inp_buffer_printf(out, " Figures are the means of %" PRIu32 " and of %" PRIu32 " runs.",
                          before->runs.count, after->runs.count);
    if (diff->basis == INP_PER_SECOND &&
        (diff->basis_reason == INP_REASON_AGREEMENT || diff->basis_reason == INP_REASON_CLOCK))
        inp_buffer_printf(out, " For the same job twice, give --per run.");
    if (diff->basis_reason == INP_REASON_BUSY)
        inp_buffer_printf(out, " For a server, give --per second.");
    if (before->trimmed)
        inp_buffer_printf(out, " The start-up is left out: the first %s and %s.",
                          inp_format_time((uint64_t)before->start_up * 1000).text,
                          inp_format_time((uint64_t)after->start_up * 1000).text);
    inp_buffer_printf(out, "\n");
}

static void put_verdict(inp_buffer *out, const inp_diff *diff, const char *title,
                        const char *joint) {
    inp_buffer_printf(out, "%s: ", title);
    put_whole(out, diff);
    inp_buffer_printf(out, "%s", joint);
    put_functions(out, diff);
    inp_buffer_printf(out, "\n");
}

static void put_doubt(inp_buffer *out, inp_diff *diff) {
    bool has_seconds = inp_diff_rate_basis(diff) == INP_PER_SECOND;
    inp_buffer_printf(out, "Cannot tell whether this is the same job twice, or one load for two "
                           "lengths of time: ");
    if (has_seconds) put_endings(out, diff);
    inp_buffer_printf(out, "%s\n",
                      has_seconds ? ", and the samples do not settle it."
                                  : "a side has no duration.");
    inp_diff_judge(diff, INP_PER_RUN);
    put_verdict(out, diff, "If it is a job, give --per run. The whole", " ");
    put_verdict(out, inp_diff_judge_as_load(diff),
                diff->rest    ? "If it is a load, give --per second. The whole, after its start-up"
                : has_seconds ? "If it is a load, give --per second. The whole"
                              : "If it is a load, give --shares. The whole",
                " ");
    inp_diff_judge_on_both(diff);
}

void inp_diff_put_summary(inp_buffer *out, inp_diff *diff) {
    if (diff->basis_reason == INP_REASON_NONE) {
        put_doubt(out, diff);
        return;
    }
    if (diff->basis_reason == INP_REASON_SHARES) {
        inp_diff_judge(diff, INP_PER_RUN);
        inp_buffer_printf(out,
                          "The whole: cannot tell, since a side has no duration. If both are the "
                          "same job, give --per run: that says %s.\n",
                          inp_diff_format_growth(&diff->whole).text);
        inp_diff_judge(diff, INP_PER_TOTAL);
        put_functions(out, diff);
        inp_buffer_printf(out, "\n");
    } else {
        put_verdict(out, diff, "The whole", "\n");
    }
    put_basis(out, diff);
}
