#include "report/html/diff.h"

#include <stdlib.h>

#include "base/json.h"
#include "report/diff/views.h"

static void put_real(inp_buffer *out, const char *before, double number) {
    inp_buffer_printf(out, "%s", before);
    inp_json_real(out, number);
}

static void put_basis(inp_buffer *out, const inp_diff *diff) {
    inp_buffer_printf(out, "{\"per\":\"%s\",\"isRelative\":%s,\"isZeroSum\":%s",
                      inp_basis_names[diff->basis], diff->is_relative ? "true" : "false",
                      diff->is_zero_sum ? "true" : "false");
    put_real(out, ",\"drift\":", diff->drift);
    put_real(out, ",\"extents\":[", diff->sides[INP_BEFORE].extent);
    put_real(out, ",", diff->sides[INP_AFTER].extent);
    inp_buffer_printf(out, "]}");
}

/* The basis that is shown comes last. */
static void put_bases(inp_buffer *out, inp_diff *diff) {
    inp_buffer_printf(out, ",\"bases\":[");
    if (diff->basis_reason == INP_REASON_NONE) {
        inp_diff_judge(diff, INP_PER_RUN);
        put_basis(out, diff);
        inp_buffer_printf(out, ",");
        inp_diff_judge_on_both(diff);
    }
    put_basis(out, diff);
    inp_buffer_printf(out, "]");
}

/* Appends, for each of the page's functions, whether it is unmatched, and then `burst` and
 * `is_excused` of its self amount and of its total. */
static void put_functions(inp_buffer *out, const inp_diff *diff, const inp_page_tables *tables) {
    uint32_t *row_indexes = calloc(diff->matching.row_count + 1, sizeof *row_indexes);
    out->failed |= !row_indexes;
    if (!row_indexes) return;
    const inp_diff_row *rows = INP_ITEMS(diff->rows, inp_diff_row), unsampled = {0};
    for (uint32_t i = 0; i < INP_COUNT(diff->rows, inp_diff_row); i++)
        row_indexes[rows[i].number] = i + 1;
    inp_buffer_printf(out, ",\n\"functions\":[");
    for (size_t i = 0; i < INP_COUNT(tables->functions, inp_page_function); i++) {
        const inp_page_function *shown = INP_ITEMS(tables->functions, inp_page_function) + i;
        uint32_t row_index = row_indexes[diff->matching.row_of[shown->side][shown->function]];
        const inp_diff_row *row = row_index ? &rows[row_index - 1] : &unsampled;
        inp_buffer_printf(out, "%s[%d", i ? "," : "", row->is_unsure);
        put_real(out, ",", row->self_change.burst);
        inp_buffer_printf(out, ",%d", row->self_change.is_excused);
        put_real(out, ",", row->total_change.burst);
        inp_buffer_printf(out, ",%d]", row->total_change.is_excused);
    }
    inp_buffer_printf(out, "]");
    free(row_indexes);
}

/* The page may have been cleared of a tag, which is then not among its texts. */
static void put_tags(inp_buffer *out, const inp_diff *diff, const inp_page_tables *tables) {
    const char *separator = "";
    inp_buffer_printf(out, ",\n\"tags\":[");
    INP_EACH_DIFF_GROUP (diff, group) {
        inprof_text key = inp_string_at(diff->sides[INP_AFTER].profile, group->key),
                    value = inp_string_at(diff->sides[INP_AFTER].profile, group->value);
        if (inp_table_find(&tables->texts, key.data, key.size) == INP_NO_INDEX ||
            inp_table_find(&tables->texts, value.data, value.size) == INP_NO_INDEX)
            continue;
        inp_buffer_printf(out, "%s[", separator);
        inp_json_text(out, key);
        inp_buffer_printf(out, ",");
        inp_json_text(out, value);
        put_real(out, ",", group->change.burst);
        inp_buffer_printf(out, "]");
        separator = ",";
    }
    inp_buffer_printf(out, "]");
}

void inp_page_put_diff(inp_buffer *out, inp_diff *diff, const inp_page_tables *tables) {
    inp_buffer summary = {0};
    inp_diff_put_summary(&summary, diff);
    out->failed |= summary.failed;
    inp_buffer_printf(out, ",\"diff\":{\"per\":\"%s\",\"lead\":", inp_basis_names[diff->basis]);
    inp_json_text(out, inp_buffer_text(&summary));
    inp_buffer_free(&summary);
    put_bases(out, diff);
    /* The chances are too small for nine decimals, so these are their inverses. */
    put_real(out, ",\"odds\":{\"self\":", 1 / diff->chances.self);
    put_real(out, ",\"total\":", 1 / diff->chances.total);
    put_real(out, ",\"group\":", 1 / diff->chances.group);
    put_real(out, ",\"whole\":", 1 / diff->chances.whole);
    put_real(out, "},\"whole\":{\"burst\":", diff->whole.burst);
    inp_buffer_printf(out, "}");
    put_functions(out, diff, tables);
    put_tags(out, diff, tables);
    inp_buffer_printf(out, "}");
}
