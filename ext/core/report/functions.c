/* The table of the hottest functions. */
#include <stdlib.h>

#include "report/cells.h"
#include "report/views.h"

enum { MOST_ROWS = 30 };

typedef struct row {
    uint32_t function;
    uint32_t open_calls; /* on the path of the walk */
    bool sampled;
    int64_t self, total;
} row;

typedef struct branch {
    uint32_t first_callee, next_sibling; /* INP_NODE_ROOT for none */
    bool sampled;
    int64_t time; /* with its callees */
} branch;

static void build_tree(const inprof_profile *profile, branch *tree, row *rows) {
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        uint32_t stack = inp_site_at(profile, i)->stack;
        int64_t time = inp_total_at(profile, i)->of[INP_COLUMN_CPU];
        row *leaf = &rows[inp_node_at(profile, stack)->function];
        leaf->self = inp_sum(leaf->self, time);
        tree[stack].time = inp_sum(tree[stack].time, time);
        tree[stack].sampled = true;
    }
    for (uint32_t i = profile->nodes.count - 1; i > INP_NODE_ROOT; i--) {
        if (!tree[i].sampled) continue;
        branch *caller = &tree[inp_node_at(profile, i)->caller];
        caller->sampled = true;
        caller->time = inp_sum(caller->time, tree[i].time);
        tree[i].next_sibling = caller->first_callee;
        caller->first_callee = i;
    }
}

/* Only a function's outermost call on a path counts, so recursion counts once. */
static void sum_totals(const inprof_profile *profile, const branch *tree, row *rows) {
    uint32_t at = tree[INP_NODE_ROOT].first_callee;
    while (at != INP_NODE_ROOT) {
        row *entered = &rows[inp_node_at(profile, at)->function];
        entered->sampled = true;
        if (entered->open_calls++ == 0) entered->total = inp_sum(entered->total, tree[at].time);
        uint32_t next = tree[at].first_callee;
        while (next == INP_NODE_ROOT && at != INP_NODE_ROOT) {
            rows[inp_node_at(profile, at)->function].open_calls--;
            next = tree[at].next_sibling;
            at = inp_node_at(profile, at)->caller;
        }
        at = next;
    }
}

static int compare_rows(const void *left, const void *right, void *profile) {
    const row *a = left, *b = right;
    if (a->self != b->self) return a->self > b->self ? -1 : 1;
    if (a->total != b->total) return a->total > b->total ? -1 : 1;
    return inp_compare_functions(profile, a->function, b->function);
}

static void put_rows(const inprof_profile *profile, const row *rows, size_t count,
                     inp_buffer *out) {
    size_t shown = count < MOST_ROWS ? count : MOST_ROWS, width = 0;
    uint64_t cpu = profile->stats.cpu, rest = 0;
    for (size_t i = 0; i < shown; i++)
        width = inp_widen_for(profile, rows[i].function, width);
    inp_buffer_printf(out, "%16s  %16s  function\n", "self", "total");
    for (size_t i = 0; i < shown; i++) {
        uint64_t self = (uint64_t)rows[i].self, total = (uint64_t)rows[i].total;
        inp_buffer_printf(out, "%6s %9s  %6s %9s  ", inp_cell_share(self, cpu).text,
                          inp_cell_time(self).text, inp_cell_share(total, cpu).text,
                          inp_cell_time(total).text);
        inp_put_function(out, profile, rows[i].function, width);
    }
    for (size_t i = shown; i < count; i++)
        inp_count_up(&rest, (uint64_t)rows[i].self);
    if (shown < count)
        inp_buffer_printf(out, "%6s %9s  %16s  (%s more)\n", inp_cell_share(rest, cpu).text,
                          inp_cell_time(rest).text, "", inp_cell_count(count - shown).text);
}

void inp_view_functions(const inprof_profile *profile, inp_buffer *out) {
    branch *tree = calloc(profile->nodes.count, sizeof *tree);
    row *rows = calloc(profile->functions.count, sizeof *rows);
    if (tree && rows) {
        build_tree(profile, tree, rows);
        sum_totals(profile, tree, rows);
        size_t count = 0;
        for (uint32_t i = 0; i < profile->functions.count; i++) {
            rows[i].function = i;
            if (rows[i].sampled) rows[count++] = rows[i];
        }
        qsort_r(rows, count, sizeof *rows, compare_rows, (void *)profile);
        put_rows(profile, rows, count, out);
    } else {
        out->failed = true;
    }
    free(tree);
    free(rows);
}
