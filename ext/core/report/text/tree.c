/* The call tree, cut down to its heaviest branches. */
#include <inttypes.h>
#include <stdlib.h>

#include "report/text/numbers.h"
#include "report/text/views.h"

enum { USUAL_ROWS = 50, USUAL_ROWS_FOR_EACH_VALUE = 15, LEAST_NAME_WIDTH = 20 };

typedef struct shown {
    uint32_t branch;
    uint32_t forks;   /* how many of the calls above it, and it, have siblings that are shown */
    uint32_t callees; /* that are shown */
    uint32_t callees_left; /* to be written */
    uint32_t caller;       /* among those shown */
} shown;

inp_function_label inp_function_label_of_branch(const inp_call_tree *tree,
                                                const inp_branch *branch) {
    uint32_t first_line = inp_function_at(tree->profile, branch->function)->first_line;
    return (inp_function_label){tree->profile, branch->function,
                                tree->by_line ? branch->line : first_line};
}

static int compare_totals(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

inp_tree_cut inp_tree_cut_to(inp_text_writer *writer, const inp_call_tree *tree, size_t count) {
    size_t all = INP_COUNT(tree->branches, inp_branch);
    if (count + 1 >= all) return (inp_tree_cut){0, all};
    inp_tree_cut cut = {INT64_MAX, 0};
    int64_t *totals = calloc(all, sizeof *totals);
    writer->out.failed |= !totals;
    if (!totals) return cut;
    for (size_t i = 0; i < all; i++)
        totals[i] = INP_ITEMS(tree->branches, inp_branch)[i].total;
    qsort(totals, all, sizeof *totals, compare_totals);
    cut.least = totals[count];
    for (size_t i = 1; i <= count; i++)
        cut.ties_left += totals[i] == cut.least;
    free(totals);
    return cut;
}

bool inp_tree_cut_keeps(inp_tree_cut *cut, const inp_branch *branch) {
    if (branch->total != cut->least || cut->ties_left == 0) return branch->total > cut->least;
    cut->ties_left--;
    return true;
}

/* Returns how many, with the root. */
static size_t choose(const inp_call_tree *tree, inp_tree_cut cut, shown *rows, size_t most) {
    const inp_branch *branches = INP_ITEMS(tree->branches, inp_branch);
    size_t count = 1;
    for (uint32_t i = 1; i < INP_COUNT(tree->branches, inp_branch) && count <= most; i++) {
        if (!inp_tree_cut_keeps(&cut, &branches[i])) continue;
        uint32_t caller = (uint32_t)count - 1;
        while (rows[caller].branch != branches[i].caller)
            caller = rows[caller].caller;
        rows[caller].callees_left = ++rows[caller].callees;
        rows[count++] = (shown){.branch = i, .caller = caller};
    }
    return count;
}

/* An only callee stands right under its caller, so that deep stacks do not run off the page. */
static void put_guides(inp_text_writer *writer, shown *rows, size_t index, inp_buffer *guides) {
    shown *row = &rows[index], *caller = &rows[row->caller];
    bool is_fork = caller->callees > 1, is_last = --caller->callees_left == 0;
    row->forks = caller->forks + is_fork;
    if (guides->failed) return;
    guides->size = 2 * (size_t)caller->forks;
    inp_buffer_printf(guides, "%s", is_fork ? "+ " : "");
    size_t width_left = inp_text_writer_width_left(writer);
    inp_text_writer_style(writer, INP_FAINT);
    inp_text_writer_tail(writer, inp_buffer_text(guides),
                         width_left > LEAST_NAME_WIDTH ? width_left - LEAST_NAME_WIDTH : 0);
    if (is_fork && !guides->failed) guides->data[guides->size - 2] = is_last ? ' ' : '|';
}

static void put_branch(inp_text_writer *writer, const inp_call_tree *tree,
                       const inp_branch *branch) {
    inp_function_label label = inp_function_label_of_branch(tree, branch);
    inp_function_label_widths widths = {0};
    inp_function_label_measure(writer, label, &widths);
    if (branch->folded) inp_buffer_printf(&writer->out, "[%" PRIu32 "] ", branch->folded + 1);
    inp_text_writer_label(writer, label, widths);
}

void inp_view_tree(inp_text_writer *writer, const inp_call_tree *tree) {
    const inp_branch *branches = INP_ITEMS(tree->branches, inp_branch);
    size_t all = INP_COUNT(tree->branches, inp_branch) - 1;
    size_t most =
        inp_text_writer_rows(writer, all, writer->by ? USUAL_ROWS_FOR_EACH_VALUE : USUAL_ROWS);
    shown *rows = calloc(most + 1, sizeof *rows);
    writer->out.failed |= !rows;
    size_t count = rows ? choose(tree, inp_tree_cut_to(writer, tree, most), rows, most) : 0;
    inp_sample_type type = inp_shown_sample_type(tree->profile);
    int64_t whole = tree->profile->total.of[type];
    inp_buffer guides = {0};
    for (size_t i = 1; i < count; i++) {
        const inp_branch *branch = &branches[rows[i].branch];
        inp_text_writer_amount(writer, type, branch->total, whole);
        inp_buffer_printf(
            &writer->out, "%6s  ",
            branch->self ? inp_format_share((uint64_t)branch->self, (uint64_t)whole).text : "");
        put_guides(writer, rows, i, &guides);
        put_branch(writer, tree, branch);
    }
    if (most < all) {
        inp_text_writer_heading(writer, "");
        inp_buffer_printf(&writer->out, "%8s(%s more)\n", "", inp_format_count(all - most).text);
    }
    writer->out.failed |= guides.failed;
    inp_buffer_free(&guides);
    free(rows);
}
