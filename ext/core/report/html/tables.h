/* Collects the functions, stacks and labels that a page shows, and numbers them.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_TABLES_H
#define INP_REPORT_HTML_TABLES_H

#include "diff/diff.h"

/* One line of one side's function. */
typedef struct inp_page_frame {
    uint32_t side, file, function, line;
    uint32_t shown; /* in the page's `functions` */
} inp_page_frame;

typedef struct inp_page_function {
    uint32_t side, function;
} inp_page_function;

typedef struct inp_page_node {
    uint32_t depth, frame;
} inp_page_node;

typedef struct inp_page_site {
    uint32_t node; /* counts from 1, since the root is left out of `nodes` */
    uint32_t labels;
    uint32_t side, index;
} inp_page_site;

/* What the sites of a profile, or of both sides of a comparison, use, and nothing that a filter
 * left behind. Set the fields above `identities`, and zero the rest. */
typedef struct inp_page_tables {
    const inprof_profile *profiles[INP_SIDES];
    uint32_t side_count;
    inp_type_set columns;
    const inp_diff *diff; /* if there are two sides */

    inp_table identities; /* numbered as `functions` */
    inp_buffer functions; /* inp_page_function, of the later side that has it */
    inp_table frames;     /* inp_page_frame */
    inp_buffer nodes;     /* inp_page_node, depth first */
    inp_table texts;      /* the keys and values of labels */
    inp_table label_sets; /* runs of inp_pair, of `texts` */
    inp_buffer sites;     /* inp_page_site, in order of node */
} inp_page_tables;

/* page_tables.c. False if memory ran out. Free them either way. */
bool inp_page_tables_make(inp_page_tables *tables);
void inp_page_tables_free(inp_page_tables *tables);

#endif
