/* The table of the hottest functions or lines. */
#include "report/text/numbers.h"
#include "report/text/views.h"

enum { USUAL_ROWS = 30 };

inp_mention inp_mention_of_row(const inp_ranking *ranking, const inp_row *row) {
    uint32_t first_line = inp_function_at(ranking->profile, row->function)->first_line;
    return (inp_mention){ranking->profile, row->function,
                         ranking->by_line ? row->line : first_line};
}

static inp_mention_widths measure(const inp_sheet *sheet, const inp_ranking *ranking,
                                  size_t count) {
    inp_mention_widths widths = {0};
    for (size_t i = 0; i < count; i++)
        inp_mention_measure(
            sheet, inp_mention_of_row(ranking, INP_ITEMS(ranking->rows, inp_row) + i), &widths);
    return widths;
}

static void put_amount(inp_sheet *sheet, const inp_ranking *ranking, int64_t amount) {
    inp_sheet_amount(sheet, ranking->column, amount, ranking->profile->total.of[ranking->column]);
}

void inp_view_ranking(inp_sheet *sheet, const inp_ranking *ranking) {
    const inp_row *rows = INP_ITEMS(ranking->rows, inp_row);
    size_t count = INP_COUNT(ranking->rows, inp_row),
           shown = inp_sheet_rows(sheet, count, USUAL_ROWS);
    inp_mention_widths widths = measure(sheet, ranking, shown);
    inp_sheet_ink(sheet, INP_FAINT);
    inp_sheet_heading(sheet, "self");
    inp_sheet_heading(sheet, "total");
    inp_view_parts_heading(sheet, false);
    inp_buffer_printf(&sheet->out, ranking->by_line ? "function and line" : "function");
    inp_sheet_end_line(sheet);
    for (size_t i = 0; i < shown; i++) {
        put_amount(sheet, ranking, rows[i].self.value);
        put_amount(sheet, ranking, rows[i].total.value);
        if (sheet->parts) inp_view_parts(sheet, &inp_splits_of(ranking, &rows[i])->total);
        inp_sheet_mention(sheet, inp_mention_of_row(ranking, &rows[i]), widths);
    }
    if (shown == count) return;
    int64_t rest = 0;
    for (size_t i = shown; i < count; i++)
        rest = inp_sum(rest, rows[i].self.value);
    put_amount(sheet, ranking, rest);
    inp_sheet_heading(sheet, "");
    inp_view_parts_heading(sheet, true);
    inp_buffer_printf(&sheet->out, "(%s more)\n", inp_cell_count(count - shown).text);
}

static int64_t ranked_amount(const inp_ranking *ranking, const inp_row *row) {
    return ranking->by_total ? row->total.value : row->self.value;
}

void inp_view_hottest(inp_sheet *sheet, const inp_ranking *ranking, size_t most) {
    const inp_row *rows = INP_ITEMS(ranking->rows, inp_row);
    size_t shown = 0;
    while (shown < most && shown < INP_COUNT(ranking->rows, inp_row) &&
           ranked_amount(ranking, &rows[shown]))
        shown++;
    inp_mention_widths widths = measure(sheet, ranking, shown);
    for (size_t i = 0; i < shown; i++) {
        if (!sheet->parts) inp_sheet_heading(sheet, "");
        put_amount(sheet, ranking, ranked_amount(ranking, &rows[i]));
        if (sheet->parts) {
            const inp_row_splits *splits = inp_splits_of(ranking, &rows[i]);
            inp_view_parts(sheet, ranking->by_total ? &splits->total : &splits->self);
            inp_buffer_printf(&sheet->out, "  ");
        }
        inp_sheet_mention(sheet, inp_mention_of_row(ranking, &rows[i]), widths);
    }
}
