/* What a page is made of. page/profile.js reads what these write.
 * Context: anywhere but a signal handler. Running out of memory sets `out->failed`. */
#ifndef INP_REPORT_HTML_INTERNAL_H
#define INP_REPORT_HTML_INTERNAL_H

#include "report/html/page.h"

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

/* The slices of time that samples are added up in, in microseconds. */
typedef struct inp_page_buckets {
    int64_t start, end, width;
    uint32_t count; /* 0 if there are no times */
    uint64_t cells; /* pairs of a bucket and a site that has samples in it */
    uint64_t spans; /* waits that reach into a second bucket, and so are in no cell */
} inp_page_buckets;

/* page_numbers.c. The bulk of the data, as text that is far quicker to read than JSON. */
bool inp_page_buckets_choose(const inprof_profile *profile, inp_page_buckets *buckets);
void inp_page_put_numbers(inp_buffer *out, const inp_page_tables *tables,
                          const inp_page_buckets *buckets);

/* page_diff.c. Appends the member `diff` of the facts, and leaves the verdicts as they were. */
void inp_page_put_diff(inp_buffer *out, inp_diff *diff, const inp_page_tables *tables);

/* page_sources.c. Fills the empty `out` with a JSON array of the sampled functions' lines. */
void inp_page_put_sources(inp_buffer *out, const inp_page_tables *tables, inp_page_source *source);

/* assets.c. The document, with a `{{name}}` wherever something is to be put in. */
inprof_text inp_page_template(void);
void inp_page_put_style(inp_buffer *out);
void inp_page_put_script(inp_buffer *out);

#endif
