/* The views as JSON: see "JSON" in docs/reports.md. */
#include "base/json.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/text/unknown_lines.h"
#include "report/text/views.h"

typedef struct stats_writer {
    inp_buffer *out;
    bool in_group; /* the one group comes last */
} stats_writer;

static void put_stat(const inprof_stat *stat, void *context) {
    stats_writer *writer = context;
    inp_buffer *out = writer->out;
    if (!inp_text_ends_with(inp_buffer_text(out), "{")) inp_buffer_printf(out, ", ");
    if (stat->group && !writer->in_group) inp_buffer_printf(out, "\"%s\": {", stat->group);
    writer->in_group = stat->group != NULL;
    inp_buffer_printf(out, "\"%s\": ", stat->name);
    if (stat->type == INPROF_STAT_COUNT)
        inp_buffer_printf(out, "%" PRIu64, stat->count);
    else if (stat->type == INPROF_STAT_REAL)
        inp_json_real(out, stat->real);
    else if (stat->text)
        inp_json_text(out, inp_text_of(stat->text));
    else
        inp_buffer_printf(out, "null");
}

static void put_stats(inp_buffer *out, const inprof_profile *profile) {
    stats_writer writer = {.out = out};
    inp_buffer_printf(out, "{");
    inprof_profile_stats(profile, put_stat, &writer);
    inp_buffer_printf(out, writer.in_group ? "}}" : "}");
}

void inp_json_profile(inp_buffer *out, const inprof_profile *profile, inp_sample_type type) {
    inp_buffer_printf(out, "\"stats\": ");
    put_stats(out, profile);
    inp_buffer_printf(out, ",\n\"type\": \"%s\", \"unit\": \"%s\", \"total\": %" PRId64,
                      inp_type_name(profile->types, type), inp_type_infos[type].unit,
                      profile->total.of[type]);
}

void inp_json_function(inp_buffer *out, inp_function_label label) {
    const inp_function *function = inp_function_at(label.profile, label.function);
    inp_buffer_printf(out, "\"name\": ");
    inp_json_text(out, inp_string_at(label.profile, function->name));
    inp_buffer_printf(out, ", \"file\": ");
    inp_json_text(out, inp_string_at(label.profile, function->file));
    inp_buffer_printf(out, ", \"line\": %" PRIu32, label.line);
}

/* In a view of functions, line 0 only says that the function has no first line. */
static void put_function_label(inp_text_writer *writer, inp_function_label label) {
    inp_json_function(&writer->out, label);
    if (writer->lines && inp_line_is_unknown(label))
        inp_buffer_printf(&writer->out, ", \"line_unknown\": \"" INP_WHY_LINE_IS_UNKNOWN "\"");
}

void inp_json_ranking(inp_text_writer *writer, const inp_ranking *ranking) {
    inp_buffer *out = &writer->out;
    inp_buffer_printf(out, "\"%s\": [", ranking->by_line ? "lines" : "functions");
    for (size_t i = 0; i < inp_text_writer_rows(writer, INP_COUNT(ranking->rows, inp_row), 0);
         i++) {
        const inp_row *row = INP_ITEMS(ranking->rows, inp_row) + i;
        inp_buffer_printf(out, "%s\n{", i ? "," : "");
        put_function_label(writer, inp_function_label_of_row(ranking, row));
        inp_buffer_printf(out,
                          ", \"self\": %" PRId64 ", \"total\": %" PRId64 ", \"samples\": %" PRId64,
                          row->self.value, row->total.value, row->self.samples);
        if (ranking->has_breakdowns) {
            inp_json_breakdown(out, "self_values", ranking->profile,
                               &inp_breakdowns_of(ranking, row)->self);
            inp_json_breakdown(out, "values", ranking->profile,
                               &inp_breakdowns_of(ranking, row)->total);
        }
        inp_buffer_printf(out, "}");
    }
    inp_buffer_printf(out, "]");
}

/* A flat list, since many parsers refuse deep nesting. */
void inp_json_tree(inp_text_writer *writer, const inp_call_tree *tree) {
    inp_buffer *out = &writer->out;
    size_t count = INP_COUNT(tree->branches, inp_branch);
    inp_tree_cut cut = inp_tree_cut_to(writer, tree, inp_text_writer_rows(writer, count, 0));
    inp_buffer_printf(out, "\"tree\": [");
    for (size_t i = 1; i < count; i++) {
        const inp_branch *branch = INP_ITEMS(tree->branches, inp_branch) + i;
        if (!inp_tree_cut_keeps(&cut, branch)) continue;
        inp_buffer_printf(out, "%s\n{", i > 1 ? "," : "");
        put_function_label(writer, inp_function_label_of_branch(tree, branch));
        inp_buffer_printf(out,
                          ", \"self\": %" PRId64 ", \"total\": %" PRId64 ", \"depth\": %" PRIu32
                          ", \"folded\": %" PRIu32 "}",
                          branch->self, branch->total, branch->depth - 1, branch->folded);
    }
    inp_buffer_printf(out, "]");
}
