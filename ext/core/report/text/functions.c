/* The table of the hottest functions or lines. */
#include "report/text/numbers.h"
#include "report/text/views.h"

enum { USUAL_ROWS = 30 };

inp_function_label inp_function_label_of_row(const inp_ranking *ranking, const inp_row *row) {
    uint32_t first_line = inp_function_at(ranking->profile, row->function)->first_line;
    return (inp_function_label){ranking->profile, row->function,
                                ranking->by_line ? row->line : first_line};
}

static inp_function_label_widths measure(const inp_text_writer *writer, const inp_ranking *ranking,
                                         size_t count) {
    inp_function_label_widths widths = {0};
    for (size_t i = 0; i < count; i++)
        inp_function_label_measure(
            writer, inp_function_label_of_row(ranking, INP_ITEMS(ranking->rows, inp_row) + i),
            &widths);
    return widths;
}

static void put_amount(inp_text_writer *writer, const inp_ranking *ranking, int64_t amount) {
    inp_text_writer_amount(writer, ranking->type, amount,
                           ranking->profile->total.of[ranking->type]);
}

void inp_view_ranking(inp_text_writer *writer, const inp_ranking *ranking) {
    const inp_row *rows = INP_ITEMS(ranking->rows, inp_row);
    size_t count = INP_COUNT(ranking->rows, inp_row),
           shown = inp_text_writer_rows(writer, count, USUAL_ROWS);
    inp_function_label_widths widths = measure(writer, ranking, shown);
    inp_text_writer_style(writer, INP_FAINT);
    inp_text_writer_heading(writer, "self");
    inp_text_writer_heading(writer, "total");
    inp_view_breakdown_heading(writer, false);
    inp_buffer_printf(&writer->out, ranking->by_line ? "function and line" : "function");
    inp_text_writer_end_line(writer);
    for (size_t i = 0; i < shown; i++) {
        put_amount(writer, ranking, rows[i].self.value);
        put_amount(writer, ranking, rows[i].total.value);
        if (writer->breakdown_layout)
            inp_view_breakdown(writer, &inp_breakdowns_of(ranking, &rows[i])->total);
        inp_text_writer_label(writer, inp_function_label_of_row(ranking, &rows[i]), widths);
    }
    if (shown == count) return;
    int64_t rest = 0;
    for (size_t i = shown; i < count; i++)
        rest = inp_sum(rest, rows[i].self.value);
    put_amount(writer, ranking, rest);
    inp_text_writer_heading(writer, "");
    inp_view_breakdown_heading(writer, true);
    inp_buffer_printf(&writer->out, "(%s more)\n", inp_format_count(count - shown).text);
}

static int64_t ranked_amount(const inp_ranking *ranking, const inp_row *row) {
    return ranking->by_total ? row->total.value : row->self.value;
}

void inp_view_hottest(inp_text_writer *writer, const inp_ranking *ranking, size_t most) {
    const inp_row *rows = INP_ITEMS(ranking->rows, inp_row);
    size_t shown = 0;
    while (shown < most && shown < INP_COUNT(ranking->rows, inp_row) &&
           ranked_amount(ranking, &rows[shown]))
        shown++;
    inp_function_label_widths widths = measure(writer, ranking, shown);
    for (size_t i = 0; i < shown; i++) {
        if (!writer->breakdown_layout) inp_text_writer_heading(writer, "");
        put_amount(writer, ranking, ranked_amount(ranking, &rows[i]));
        if (writer->breakdown_layout) {
            const inp_row_breakdowns *breakdowns = inp_breakdowns_of(ranking, &rows[i]);
            inp_view_breakdown(writer, ranking->by_total ? &breakdowns->total : &breakdowns->self);
            inp_buffer_printf(&writer->out, "  ");
        }
        inp_text_writer_label(writer, inp_function_label_of_row(ranking, &rows[i]), widths);
    }
}
