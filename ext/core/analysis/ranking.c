#include "analysis/ranking.h"

#include <stdlib.h>

#include "base/text.h"

/* All but `key` is zero between rankings. */
typedef struct inp_ranked_node {
    uint32_t key;
    uint32_t first_callee, next_sibling; /* INP_NODE_ROOT for none */
    bool is_linked;
    bool is_shown;   /* It or a callee has a site that shows in the ranking's type. */
    inp_cost amount; /* its own, and then each callee's as that is left */
} ranked_node;

typedef struct inp_ranking_key {
    uint32_t row; /* counts from 1 */
    uint32_t open_calls;
    bool is_shown;
} key_state;

typedef struct key {
    uint32_t function;
    uint32_t line;
} key;

static void add(inp_cost *sum, inp_cost more) {
    *sum = (inp_cost){inp_sum(sum->value, more.value), inp_sum(sum->samples, more.samples),
                      sum->squares + more.squares};
}

static bool prepare(inp_ranking *ranking) {
    const inprof_profile *profile = ranking->profile;
    ranking->keys.key_size = sizeof(key);
    if (ranking->has_breakdowns) {
        ranking->node_breakdowns = calloc(profile->nodes.count, sizeof *ranking->node_breakdowns);
        if (!ranking->node_breakdowns) return false;
    }
    ranking->nodes = calloc(profile->nodes.count, sizeof *ranking->nodes);
    for (uint32_t i = 1; ranking->nodes && i < profile->nodes.count; i++) {
        const inp_node *node = inp_node_at(profile, i);
        const key own = {ranking->stand_in ? ranking->stand_in[node->function] : node->function,
                         ranking->by_line ? node->line : 0};
        bool is_skipped = ranking->skips_fileless && node->caller != INP_NODE_ROOT &&
                          !inp_function_at(profile, node->function)->file;
        ranking->nodes[i].key = is_skipped
                                    ? ranking->nodes[node->caller].key
                                    : inp_table_intern(&ranking->keys, &own, sizeof own, NULL);
        if (ranking->nodes[i].key == INP_NO_INDEX) return false;
    }
    if (ranking->nodes) ranking->key_states = calloc(ranking->keys.count + 1, sizeof(key_state));
    return ranking->key_states != NULL;
}

/* A site that does not show adds no row, but counts in the breakdowns of the rows above it. */
static void link_site(inp_ranking *ranking, uint32_t site) {
    const inp_values *values = inp_total_at(ranking->profile, site);
    ranked_node *nodes = ranking->nodes;
    uint32_t at = inp_site_at(ranking->profile, site)->stack;
    int64_t value = values->of[ranking->type], samples = values->of[inp_counter_of(ranking->type)];
    if (inp_site_shows(ranking->profile, site, ranking->type)) {
        double squares = samples ? (double)value * (double)value / (double)samples : 0;
        add(&nodes[at].amount, (inp_cost){value, samples, squares});
        nodes[at].is_shown = true;
    } else if (!ranking->has_breakdowns) {
        return;
    }
    if (ranking->has_breakdowns)
        inp_breakdown_add_site(&ranking->node_breakdowns[at], ranking->profile, site);
    while (at != INP_NODE_ROOT && !nodes[at].is_linked) {
        uint32_t caller = inp_node_at(ranking->profile, at)->caller;
        nodes[at].is_linked = true;
        nodes[at].next_sibling = nodes[caller].first_callee;
        nodes[caller].first_callee = at;
        at = caller;
    }
}

static inp_row *row_of(const inp_ranking *ranking, uint32_t node) {
    return INP_ITEMS(ranking->rows, inp_row) + ranking->key_states[ranking->nodes[node].key].row -
           1;
}

static inp_row_breakdowns *breakdowns_of(const inp_ranking *ranking, uint32_t node) {
    return INP_ITEMS(ranking->breakdowns, inp_row_breakdowns) + row_of(ranking, node)->breakdowns;
}

static bool enter(inp_ranking *ranking, uint32_t node) {
    key_state *state = &ranking->key_states[ranking->nodes[node].key];
    if (!state->row) {
        const key *own = INP_ITEMS(ranking->keys.keys, key) + ranking->nodes[node].key;
        const inp_row row = {.function = own->function,
                             .line = own->line,
                             .breakdowns = (uint32_t)INP_COUNT(ranking->rows, inp_row)};
        if (ranking->has_breakdowns &&
            !inp_buffer_append(&ranking->breakdowns, &(inp_row_breakdowns){0},
                               sizeof(inp_row_breakdowns)))
            return false;
        if (!inp_buffer_append(&ranking->rows, &row, sizeof row)) return false;
        state->row = (uint32_t)INP_COUNT(ranking->rows, inp_row);
    }
    state->open_calls++;
    add(&row_of(ranking, node)->self, ranking->nodes[node].amount);
    if (ranking->has_breakdowns)
        inp_breakdown_add(&breakdowns_of(ranking, node)->self, &ranking->node_breakdowns[node]);
    return true;
}

static void leave(inp_ranking *ranking, uint32_t node) {
    ranked_node *left = &ranking->nodes[node];
    uint32_t caller = inp_node_at(ranking->profile, node)->caller;
    bool is_outermost = --ranking->key_states[left->key].open_calls == 0;
    if (is_outermost) add(&row_of(ranking, node)->total, left->amount);
    add(&ranking->nodes[caller].amount, left->amount);
    ranking->nodes[caller].is_shown |= left->is_shown;
    ranking->key_states[left->key].is_shown |= left->is_shown;
    if (ranking->has_breakdowns) {
        inp_breakdown *own = &ranking->node_breakdowns[node];
        if (is_outermost) inp_breakdown_add(&breakdowns_of(ranking, node)->total, own);
        inp_breakdown_add(&ranking->node_breakdowns[caller], own);
        *own = (inp_breakdown){0};
    }
    *left = (ranked_node){.key = left->key};
}

static bool walk(inp_ranking *ranking) {
    for (uint32_t at = ranking->nodes[INP_NODE_ROOT].first_callee, next; at; at = next) {
        if (!enter(ranking, at)) return false;
        for (next = ranking->nodes[at].first_callee; !next && at;
             at = inp_node_at(ranking->profile, at)->caller) {
            next = ranking->nodes[at].next_sibling;
            leave(ranking, at);
        }
    }
    ranking->nodes[INP_NODE_ROOT] = (ranked_node){0};
    return true;
}

int inp_compare_functions(const inprof_profile *profile, uint32_t left, uint32_t right) {
    const inp_function *a = inp_function_at(profile, left), *b = inp_function_at(profile, right);
    int order = inp_text_compare(inp_string_at(profile, a->name), inp_string_at(profile, b->name));
    if (order == 0)
        order = inp_text_compare(inp_string_at(profile, a->file), inp_string_at(profile, b->file));
    return order ? order : (a->first_line > b->first_line) - (a->first_line < b->first_line);
}

static int compare_rows(const void *left, const void *right, void *context) {
    const inp_ranking *ranking = context;
    const inp_row *a = left, *b = right;
    if (ranking->by_total && a->total.value != b->total.value)
        return a->total.value > b->total.value ? -1 : 1;
    if (a->self.value != b->self.value) return a->self.value > b->self.value ? -1 : 1;
    if (a->total.value != b->total.value) return a->total.value > b->total.value ? -1 : 1;
    int order = inp_compare_functions(ranking->profile, a->function, b->function);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

bool inp_ranking_make(inp_ranking *ranking, inp_site_list sites) {
    if (!ranking->nodes && !prepare(ranking)) return false;
    inp_buffer_clear(&ranking->rows);
    inp_buffer_clear(&ranking->breakdowns);
    for (size_t i = 0; i < sites.count; i++)
        link_site(ranking, inp_site_in(sites, i));
    if (!walk(ranking)) return false;
    inp_row *rows = INP_ITEMS(ranking->rows, inp_row);
    size_t count = 0;
    for (size_t i = 0; i < INP_COUNT(ranking->rows, inp_row); i++) {
        const key own = {rows[i].function, rows[i].line};
        key_state *state = &ranking->key_states[inp_table_find(&ranking->keys, &own, sizeof own)];
        if (state->is_shown) rows[count++] = rows[i];
        *state = (key_state){0};
    }
    ranking->rows.size = count * sizeof *rows;
    if (count) qsort_r(rows, count, sizeof *rows, compare_rows, ranking);
    return true;
}

void inp_ranking_free(inp_ranking *ranking) {
    inp_buffer_free(&ranking->rows);
    inp_table_free(&ranking->keys);
    inp_buffer_free(&ranking->breakdowns);
    free(ranking->node_breakdowns);
    free(ranking->nodes);
    free(ranking->key_states);
}
