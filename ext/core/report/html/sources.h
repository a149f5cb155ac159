/* A page is passed around, so it gets the lines that excerpts/excerpt.h allows and no more.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_SOURCES_H
#define INP_REPORT_HTML_SOURCES_H

#include "report/html/tables.h"

/* The source in a page. Set `is_left_out` and zero the rest, which saving fills in. */
typedef struct inp_page_source {
    bool is_left_out;
    uint32_t file_count;   /* of the files that have lines in it */
    bool has_private_file; /* others may not read one of them, and so they may not read the page */
} inp_page_source;

/* page_sources.c. Fills the empty `out` with a JSON array of the sampled functions' lines. */
void inp_page_put_sources(inp_buffer *out, const inp_page_tables *tables, inp_page_source *source);

#endif
