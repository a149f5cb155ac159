/* Self and total amounts for each function or line. A ranking can be made again and again, each
 * time at a cost that follows the stacks of its sites alone. Context: anywhere but a signal
 * handler; one thread at a time for each ranking. */
#ifndef INP_ANALYSIS_RANKING_H
#define INP_ANALYSIS_RANKING_H

#include "analysis/breakdown.h"

/* A cost is an amount of one sample type, with the samples that it rests on. */
typedef struct inp_cost {
    int64_t value;
    int64_t samples;
    double squares; /* This sums each sample's value squared. Those of one site count as equal. */
} inp_cost;

/* These are the breakdowns of a row's self and total amounts. */
typedef struct inp_row_breakdowns {
    inp_breakdown self, total;
} inp_row_breakdowns;

/* A row is one function, or one line of it. */
typedef struct inp_row {
    uint32_t function;
    uint32_t line; /* This is 0 unless the ranking is `by_line`. */
    inp_cost self;
    inp_cost total;      /* A recursive call counts once here. */
    uint32_t breakdowns; /* This is an index into the ranking's `breakdowns`. */
} inp_row;

/* This is a ranking. Set the fields above `rows`, and zero the rest. */
typedef struct inp_ranking {
    const inprof_profile *profile;
    inp_sample_type type;
    bool by_line;
    bool by_total; /* The rows are sorted by total first, and not by self. */
    bool has_breakdowns;
    bool skips_fileless; /* A function without a file gives its time to its caller. */
    /* Unless NULL, this maps each function to the one that it counts as. */
    const uint32_t *stand_in;

    inp_buffer rows;       /* These are inp_rows, with the heaviest first. */
    inp_buffer breakdowns; /* These are inp_row_breakdowns, if `has_breakdowns` is set. */
    inp_breakdown *node_breakdowns;
    inp_table keys;
    struct inp_ranked_node *nodes;
    struct inp_ranking_key *key_states;
} inp_ranking;

/* Replaces the rows. Returns false if memory ran out. */
bool inp_ranking_make(inp_ranking *ranking, inp_site_list sites);

/* Frees the ranking's memory. */
void inp_ranking_free(inp_ranking *ranking);

/* Returns a row's breakdowns. The ranking must have `has_breakdowns` set. */
static inline const inp_row_breakdowns *inp_breakdowns_of(const inp_ranking *ranking,
                                                          const inp_row *row) {
    return INP_ITEMS(ranking->breakdowns, inp_row_breakdowns) + row->breakdowns;
}

/* Orders two functions by name, file and line, so that ties fall the same way in whatever order
 * files were read. */
int inp_compare_functions(const inprof_profile *profile, uint32_t left, uint32_t right);

#endif
