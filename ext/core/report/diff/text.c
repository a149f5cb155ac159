/* A comparison as text. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/diff/views.h"
#include "report/text/views.h"

enum { USUAL_ROWS = 20, NOISE_ROWS = 5 };

/* The table that a change belongs in. */
typedef enum category { REAL, UNMATCHED, MOVED, NOISE } category;

typedef struct section {
    const char *title;
    bool of_totals;
    category category;
    size_t usual_rows;
} section;

static const inp_change *change_in(const inp_diff_row *row, const section *table) {
    return table->of_totals ? &row->total_change : &row->self_change;
}

static category category_of(const inp_diff_row *row, const inp_change *change) {
    if (change->is_real) return REAL;
    return !change->exceeds_noise ? NOISE : row->is_unsure ? UNMATCHED : MOVED;
}

/* A total that changed by its self time alone has been shown already, if that is real too. */
static bool belongs(const inp_diff_row *row, const section *table) {
    const inp_cost *self = row->self_change.costs, *total = row->total_change.costs;
    bool has_callees = total[INP_BEFORE].value > self[INP_BEFORE].value ||
                       total[INP_AFTER].value > self[INP_AFTER].value;
    const inp_change *change = change_in(row, table);
    return category_of(row, change) == table->category &&
           (has_callees || !table->of_totals || !row->self_change.is_real) &&
           change->rates[INP_BEFORE] + change->rates[INP_AFTER] > 0;
}

static int rate_width(const inp_diff *diff) {
    return diff->basis == INP_PER_SECOND ? 11 : 9;
}

static void put_heading(inp_text_writer *writer, const inp_diff *diff, const char *title,
                        const char *last) {
    int width = rate_width(diff);
    inp_text_writer_end_line(writer);
    inp_text_writer_style(writer, INP_STRONG);
    inp_buffer text = {0};
    inp_buffer_printf(&text, "%s", title);
    if (diff->basis_reason == INP_REASON_NONE && diff->basis == INP_PER_TOTAL)
        inp_buffer_printf(&text, ", as shares");
    else if (diff->basis_reason == INP_REASON_NONE)
        inp_buffer_printf(&text, ", per %s", inp_basis_names[diff->basis]);
    inp_text_writer_paragraph(writer, inp_buffer_text(&text));
    writer->out.failed |= text.failed;
    inp_buffer_free(&text);
    inp_text_writer_style(writer, INP_FAINT);
    inp_buffer_printf(&writer->out, "%*s %*s %7s  %s", width, "before", width, "after", "change",
                      last);
    inp_text_writer_end_line(writer);
}

static void put_change(inp_text_writer *writer, const inp_diff *diff, const inp_change *change) {
    int width = rate_width(diff);
    inp_buffer_printf(&writer->out, "%*s %*s ", width,
                      inp_diff_format_rate(diff, change->rates[INP_BEFORE]).text, width,
                      inp_diff_format_rate(diff, change->rates[INP_AFTER]).text);
    if (change->is_real) inp_text_writer_style(writer, change->growth < 0 ? INP_GREEN : INP_RED);
    inp_buffer_printf(&writer->out, "%7s  ", inp_diff_format_growth(change).text);
}

static void put_rest(inp_text_writer *writer, const inp_diff *diff, size_t count) {
    if (count)
        inp_buffer_printf(&writer->out, "%*s(%s more)\n", 2 * rate_width(diff) + 11, "",
                          inp_format_count(count).text);
}

static int compare_total_changes(const void *left, const void *right) {
    double a = inp_change_size(&((const inp_diff_row *)left)->total_change);
    double b = inp_change_size(&((const inp_diff_row *)right)->total_change);
    return (a < b) - (a > b);
}

static void put_section(inp_text_writer *writer, const inp_diff *diff, const section *table) {
    inp_buffer chosen = {0};
    INP_EACH_DIFF_ROW (diff, row) {
        if (belongs(row, table))
            writer->out.failed |= !inp_buffer_append(&chosen, row, sizeof *row);
    }
    inp_diff_row *rows = INP_ITEMS(chosen, inp_diff_row);
    size_t count = INP_COUNT(chosen, inp_diff_row),
           shown = inp_text_writer_rows(writer, count, table->usual_rows);
    if (count == 0) return;
    if (table->of_totals) qsort(rows, count, sizeof *rows, compare_total_changes);
    inp_function_label_widths widths = {0};
    for (size_t i = 0; i < shown; i++)
        inp_function_label_measure(writer, inp_diff_function_label(&rows[i]), &widths);
    put_heading(writer, diff, table->title, "function");
    for (size_t i = 0; i < shown; i++) {
        put_change(writer, diff, change_in(&rows[i], table));
        inp_text_writer_label(writer, inp_diff_function_label(&rows[i]), widths);
    }
    put_rest(writer, diff, count - shown);
    inp_buffer_free(&chosen);
}

static void put_groups(inp_text_writer *writer, const inp_diff *diff) {
    const inprof_profile *after = diff->sides[INP_AFTER].profile;
    size_t count = 0, most = inp_text_writer_rows(writer, SIZE_MAX, USUAL_ROWS);
    INP_EACH_DIFF_GROUP (diff, group) {
        if (!group->change.is_real || ++count > most) continue;
        if (count == 1) put_heading(writer, diff, "Real changes by tag", "tag");
        put_change(writer, diff, &group->change);
        inp_text_writer_head(writer, inp_string_at(after, group->key),
                             inp_text_writer_width_left(writer) / 2);
        inp_buffer_printf(&writer->out, "=");
        inp_text_writer_head(writer, inp_string_at(after, group->value),
                             inp_text_writer_width_left(writer));
        inp_text_writer_end_line(writer);
    }
    put_rest(writer, diff, count > most ? count - most : 0);
}

static void put_real(inp_text_writer *writer, const inp_diff *diff) {
    static const char *const titles[][2] = {
        {"Real changes in self time", "Real changes in total time"},
        {"Real changes in self allocations", "Real changes in total allocations"}};
    const char *const *title = titles[!inp_type_is_timed(diff->type)];
    put_section(writer, diff, &(section){title[0], false, REAL, USUAL_ROWS});
    put_section(writer, diff, &(section){title[1], true, REAL, USUAL_ROWS});
    put_groups(writer, diff);
}

static void put_summary(inp_text_writer *writer, inp_diff *diff) {
    inp_buffer summary = {0};
    inp_diff_put_summary(&summary, diff);
    writer->out.failed |= summary.failed;
    inp_text_writer_style(writer, INP_STRONG);
    for (const char *at = summary.data, *end; !summary.failed && (end = strchr(at, '\n'));
         at = end + 1)
        inp_text_writer_paragraph(writer, (inprof_text){at, (size_t)(end - at)});
    inp_buffer_free(&summary);
}

void inp_diff_put_text(inp_text_writer *writer, inp_diff *diff) {
    put_summary(writer, diff);
    for (int i = 0; i < INP_SIDES; i++) {
        if (i == INP_BEFORE) inp_text_writer_end_line(writer);
        inp_text_writer_style(writer, INP_STRONG);
        inp_buffer_printf(&writer->out, "%-11s", i == INP_BEFORE ? "Before" : "After");
        if (diff->sides[i].name != inp_side_keys[i])
            inp_text_writer_tail(writer, inp_text_of(diff->sides[i].name),
                                 inp_text_writer_width_left(writer));
        inp_text_writer_end_line(writer);
        inp_view_header(writer, diff->sides[i].profile);
    }
    /* A header ends with an empty line, and so does each table begin. */
    if (!writer->out.failed) writer->out.size--;
    if (diff->basis_reason == INP_REASON_NONE) {
        inp_diff_judge(diff, INP_PER_RUN);
        put_real(writer, diff);
        diff = inp_diff_judge_as_load(diff);
    }
    put_real(writer, diff);
    put_section(writer, diff,
                &(section){"Not matched: which function these are on the other side cannot be told",
                           false, UNMATCHED, USUAL_ROWS});
    put_section(writer, diff, &(section){"Moved with the rest", false, MOVED, NOISE_ROWS});
    put_section(writer, diff, &(section){"Within sampling noise", false, NOISE, NOISE_ROWS});
}
