/* Collects the functions, stacks and labels that a page shows, and numbers them.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_TABLES_H
#define INP_REPORT_HTML_TABLES_H

#include "diff/diff.h"

/* A frame is one line of one side's function. */
typedef struct inp_page_frame {
    uint32_t side, file, function, line;
    uint32_t shown; /* This is the function's index in the page's `functions`. */
} inp_page_frame;

/* This identifies a function of one side's profile. */
typedef struct inp_page_function {
    uint32_t side, function;
} inp_page_function;

/* A node is one call in the page's tree of stacks. */
typedef struct inp_page_node {
    uint32_t depth, frame;
} inp_page_node;

/* This is one of a profile's sites, as the page numbers it. */
typedef struct inp_page_site {
    uint32_t node;   /* This counts from 1, since the root is left out of `nodes`. */
    uint32_t labels; /* This is an index into `label_sets`. */
    uint32_t side;
    uint32_t index; /* This is the site's index in its side's profile. */
} inp_page_site;

/* These tables hold what the sites of one or two profiles use, and nothing that a filter left
 * behind. Set the fields above `identities`, and zero the rest. */
typedef struct inp_page_tables {
    const inprof_profile *profiles[INP_SIDES];
    uint32_t side_count;
    inp_type_set types;
    const inp_diff *diff; /* This is NULL unless there are two sides. */

    /* This has a matching's row, or else a function, for each of `functions`. */
    inp_table identities;
    inp_buffer functions; /* These are inp_page_functions, each of the later side that has it. */
    inp_table frames;     /* The keys are inp_page_frames. */
    inp_buffer nodes;     /* These are inp_page_nodes, depth first. */
    inp_table texts;      /* This interns the keys and values of labels. */
    inp_table label_sets; /* Each key is an array of inp_pair, whose indexes are into `texts`. */
    inp_buffer sites;     /* These are inp_page_sites, in order of node. */
} inp_page_tables;

/* Fills in the tables. Returns false if memory ran out. Free them either way. */
bool inp_page_tables_make(inp_page_tables *tables);

/* Frees the tables' memory. */
void inp_page_tables_free(inp_page_tables *tables);

#endif
