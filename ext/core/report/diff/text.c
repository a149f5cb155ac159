/* A comparison as text. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/diff/internal.h"
#include "report/text/views.h"

enum { USUAL_ROWS = 20, NOISE_ROWS = 5 };

/* The table that a change belongs in. */
typedef enum standing { REAL, UNMATCHED, MOVED, NOISE } standing;

typedef struct section {
    const char *title;
    bool of_totals;
    standing standing;
    size_t usual_rows;
} section;

static const inp_change *change_in(const inp_diff_row *row, const section *part) {
    return part->of_totals ? &row->total_change : &row->self_change;
}

static standing standing_of(const inp_diff_row *row, const inp_change *change) {
    if (change->is_real) return REAL;
    return !change->exceeds_noise ? NOISE : row->is_unsure ? UNMATCHED : MOVED;
}

/* A total that changed by its self time alone has been shown already, if that is real too. */
static bool belongs(const inp_diff_row *row, const section *part) {
    const inp_cost *self = row->self_change.costs, *total = row->total_change.costs;
    bool has_callees = total[INP_BEFORE].value > self[INP_BEFORE].value ||
                       total[INP_AFTER].value > self[INP_AFTER].value;
    const inp_change *change = change_in(row, part);
    return standing_of(row, change) == part->standing &&
           (has_callees || !part->of_totals || !row->self_change.is_real) &&
           change->rates[INP_BEFORE] + change->rates[INP_AFTER] > 0;
}

static int rate_width(const inp_diff *diff) {
    return diff->basis == INP_PER_SECOND ? 11 : 9;
}

static void put_heading(inp_sheet *sheet, const inp_diff *diff, const char *title,
                        const char *last) {
    int width = rate_width(diff);
    inp_sheet_end_line(sheet);
    inp_sheet_ink(sheet, INP_STRONG);
    inp_buffer text = {0};
    inp_buffer_printf(&text, "%s", title);
    if (diff->grounds == INP_GROUNDS_NONE && diff->basis == INP_PER_TOTAL)
        inp_buffer_printf(&text, ", as shares");
    else if (diff->grounds == INP_GROUNDS_NONE)
        inp_buffer_printf(&text, ", per %s", inp_basis_names[diff->basis]);
    inp_sheet_paragraph(sheet, inp_buffer_text(&text));
    sheet->out.failed |= text.failed;
    inp_buffer_free(&text);
    inp_sheet_ink(sheet, INP_FAINT);
    inp_buffer_printf(&sheet->out, "%*s %*s %7s  %s", width, "before", width, "after", "change",
                      last);
    inp_sheet_end_line(sheet);
}

static void put_change(inp_sheet *sheet, const inp_diff *diff, const inp_change *change) {
    int width = rate_width(diff);
    inp_buffer_printf(&sheet->out, "%*s %*s ", width,
                      inp_diff_rate_cell(diff, change->rates[INP_BEFORE]).text, width,
                      inp_diff_rate_cell(diff, change->rates[INP_AFTER]).text);
    if (change->is_real) inp_sheet_ink(sheet, change->growth < 0 ? INP_GREEN : INP_RED);
    inp_buffer_printf(&sheet->out, "%7s  ", inp_diff_growth_cell(change).text);
}

static void put_rest(inp_sheet *sheet, const inp_diff *diff, size_t count) {
    if (count)
        inp_buffer_printf(&sheet->out, "%*s(%s more)\n", 2 * rate_width(diff) + 11, "",
                          inp_cell_count(count).text);
}

static int compare_total_changes(const void *left, const void *right) {
    double a = inp_change_size(&((const inp_diff_row *)left)->total_change);
    double b = inp_change_size(&((const inp_diff_row *)right)->total_change);
    return (a < b) - (a > b);
}

static void put_section(inp_sheet *sheet, const inp_diff *diff, const section *part) {
    inp_buffer chosen = {0};
    INP_EACH_DIFF_ROW (diff, row) {
        if (belongs(row, part)) sheet->out.failed |= !inp_buffer_append(&chosen, row, sizeof *row);
    }
    inp_diff_row *rows = INP_ITEMS(chosen, inp_diff_row);
    size_t count = INP_COUNT(chosen, inp_diff_row),
           shown = inp_sheet_rows(sheet, count, part->usual_rows);
    if (count == 0) return;
    if (part->of_totals) qsort(rows, count, sizeof *rows, compare_total_changes);
    inp_mention_widths widths = {0};
    for (size_t i = 0; i < shown; i++)
        inp_mention_measure(sheet, inp_diff_mention(&rows[i]), &widths);
    put_heading(sheet, diff, part->title, "function");
    for (size_t i = 0; i < shown; i++) {
        put_change(sheet, diff, change_in(&rows[i], part));
        inp_sheet_mention(sheet, inp_diff_mention(&rows[i]), widths);
    }
    put_rest(sheet, diff, count - shown);
    inp_buffer_free(&chosen);
}

static void put_groups(inp_sheet *sheet, const inp_diff *diff) {
    const inprof_profile *after = diff->sides[INP_AFTER].profile;
    size_t count = 0, most = inp_sheet_rows(sheet, SIZE_MAX, USUAL_ROWS);
    INP_EACH_DIFF_GROUP (diff, group) {
        if (!group->change.is_real || ++count > most) continue;
        if (count == 1) put_heading(sheet, diff, "Real changes by tag", "tag");
        put_change(sheet, diff, &group->change);
        inp_sheet_head(sheet, inp_string_at(after, group->key), inp_sheet_room(sheet) / 2);
        inp_buffer_printf(&sheet->out, "=");
        inp_sheet_head(sheet, inp_string_at(after, group->value), inp_sheet_room(sheet));
        inp_sheet_end_line(sheet);
    }
    put_rest(sheet, diff, count > most ? count - most : 0);
}

static void put_real(inp_sheet *sheet, const inp_diff *diff) {
    static const char *const titles[][2] = {
        {"Real changes in self time", "Real changes in total time"},
        {"Real changes in self allocations", "Real changes in total allocations"}};
    const char *const *title = titles[inp_column_is_allocation(diff->column)];
    put_section(sheet, diff, &(section){title[0], false, REAL, USUAL_ROWS});
    put_section(sheet, diff, &(section){title[1], true, REAL, USUAL_ROWS});
    put_groups(sheet, diff);
}

static void put_lead(inp_sheet *sheet, inp_diff *diff) {
    inp_buffer lead = {0};
    inp_diff_put_lead(&lead, diff);
    sheet->out.failed |= lead.failed;
    inp_sheet_ink(sheet, INP_STRONG);
    for (const char *at = lead.data, *end; !lead.failed && (end = strchr(at, '\n')); at = end + 1)
        inp_sheet_paragraph(sheet, (inprof_text){at, (size_t)(end - at)});
    inp_buffer_free(&lead);
}

void inp_diff_put_text(inp_sheet *sheet, inp_diff *diff) {
    put_lead(sheet, diff);
    for (int i = 0; i < INP_SIDES; i++) {
        if (i == INP_BEFORE) inp_sheet_end_line(sheet);
        inp_sheet_ink(sheet, INP_STRONG);
        inp_buffer_printf(&sheet->out, "%-11s", i == INP_BEFORE ? "Before" : "After");
        if (diff->sides[i].name != inp_side_keys[i])
            inp_sheet_tail(sheet, inp_text_of(diff->sides[i].name), inp_sheet_room(sheet));
        inp_sheet_end_line(sheet);
        inp_view_header(sheet, diff->sides[i].profile);
    }
    /* A header ends with an empty line, and so does each table begin. */
    if (!sheet->out.failed) sheet->out.size--;
    if (diff->grounds == INP_GROUNDS_NONE) {
        inp_diff_judge(diff, INP_PER_RUN);
        put_real(sheet, diff);
        diff = inp_diff_judge_as_load(diff);
    }
    put_real(sheet, diff);
    put_section(sheet, diff,
                &(section){"Not matched: which function these are on the other side cannot be told",
                           false, UNMATCHED, USUAL_ROWS});
    put_section(sheet, diff, &(section){"Moved with the rest", false, MOVED, NOISE_ROWS});
    put_section(sheet, diff, &(section){"Within sampling noise", false, NOISE, NOISE_ROWS});
}
