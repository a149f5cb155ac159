/* A comparison as JSON. */
#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "report/diff/views.h"
#include "report/text/views.h"

static void put_change(inp_buffer *out, const char *key, const inp_change *change) {
    inp_buffer_printf(out, "\"%s\": {", key);
    for (int i = 0; i < INP_SIDES; i++) {
        inp_buffer_printf(out, "\"%s\": ", inp_side_keys[i]);
        inp_json_real(out, change->rates[i]);
        inp_buffer_printf(out, ", ");
    }
    inp_buffer_printf(out, "\"growth\": ");
    if (isinf(change->growth))
        inp_buffer_printf(out, "null");
    else
        inp_json_real(out, change->growth);
    inp_buffer_printf(out, ", \"real\": %s}", change->is_real ? "true" : "false");
}

static const char *verdict_of(const inp_diff *diff) {
    bool has_changed = diff->whole.is_real, is_unknown = inp_diff_is_in_doubt(diff);
    INP_EACH_DIFF_ROW (diff, row) {
        has_changed |= row->self_change.is_real || row->total_change.is_real;
        is_unknown |= row->is_unsure && row->self_change.exceeds_noise;
    }
    INP_EACH_DIFF_GROUP (diff, group) {
        has_changed |= group->change.is_real;
    }
    if (diff->basis_reason == INP_REASON_NONE) return "unknown";
    return has_changed ? "changed" : is_unknown ? "unknown" : "unchanged";
}

/* Appends what the whole did on each basis that may be meant. */
static void put_bases(inp_buffer *out, inp_diff *diff) {
    inp_buffer_printf(out, ",\n\"whole_per\": {");
    inp_diff_judge(diff, INP_PER_RUN);
    put_change(out, inp_basis_names[INP_PER_RUN], &diff->whole);
    const inp_diff *load = inp_diff_judge_as_load(diff);
    inp_buffer_printf(out, ", ");
    put_change(out, inp_basis_names[load->basis], &load->whole);
    inp_buffer_printf(out, "}");
    if (diff->basis_reason == INP_REASON_NONE) inp_diff_judge_on_both(diff);
}

static void put_side(inp_buffer *out, const inp_diff *diff, int index) {
    const inp_diff_side *side = &diff->sides[index];
    inp_buffer_printf(out, ",\n\"%s\": {", inp_side_keys[index]);
    inp_json_profile(out, side->profile, diff->type);
    inp_buffer_printf(out,
                      ", \"ending\": \"%s\", \"runs\": %" PRIu32 ", \"start_up\": %" PRId64 "}",
                      inp_ending_names[side->runs.ending], side->runs.count, side->start_up * 1000);
}

static void put_groups(inp_text_writer *writer, const inp_diff *diff) {
    inp_buffer *out = &writer->out;
    const inprof_profile *after = diff->sides[INP_AFTER].profile;
    inp_buffer_printf(out, ",\n\"tags\": [");
    for (size_t i = 0; i < inp_text_writer_rows(writer, INP_COUNT(diff->groups, inp_diff_group), 0);
         i++) {
        const inp_diff_group *group = INP_ITEMS(diff->groups, inp_diff_group) + i;
        inp_buffer_printf(out, "%s\n{\"key\": ", i ? "," : "");
        inp_json_text(out, inp_string_at(after, group->key));
        inp_buffer_printf(out, ", \"value\": ");
        inp_json_text(out, inp_string_at(after, group->value));
        inp_buffer_printf(out, ", ");
        put_change(out, "total", &group->change);
        inp_buffer_printf(out, "}");
    }
    inp_buffer_printf(out, "]");
}

void inp_diff_put_json(inp_text_writer *writer, inp_diff *diff) {
    inp_buffer *out = &writer->out;
    inp_buffer_printf(out, "{\"per\": \"%s\", \"verdict\": \"%s\", ", inp_basis_names[diff->basis],
                      verdict_of(diff));
    put_change(out, "whole", &diff->whole);
    if (inp_diff_is_in_doubt(diff)) put_bases(out, diff);
    for (int i = 0; i < INP_SIDES; i++)
        put_side(out, diff, i);
    inp_buffer_printf(out, ",\n\"functions\": [");
    for (size_t i = 0; i < inp_text_writer_rows(writer, INP_COUNT(diff->rows, inp_diff_row), 0);
         i++) {
        const inp_diff_row *row = INP_ITEMS(diff->rows, inp_diff_row) + i;
        inp_buffer_printf(out, "%s\n{", i ? "," : "");
        inp_json_function(out, inp_diff_function_label(row));
        inp_buffer_printf(out, ", \"matched\": %s, ", row->is_unsure ? "false" : "true");
        put_change(out, "self", &row->self_change);
        inp_buffer_printf(out, ", ");
        put_change(out, "total", &row->total_change);
        inp_buffer_printf(out, "}");
    }
    inp_buffer_printf(out, "]");
    put_groups(writer, diff);
    inp_buffer_printf(out, "}\n");
}
