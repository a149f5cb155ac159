/* A page is passed around, so it gets the lines that excerpts/excerpt.h allows and no more.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_SOURCES_H
#define INP_REPORT_HTML_SOURCES_H

#include "report/html/tables.h"

/* This describes the source code in a page. Set `is_left_out` and zero the rest, which saving fills
 * in. */
typedef struct inp_page_source {
    bool is_left_out;
    uint32_t file_count;   /* This many files have lines in the page. */
    bool has_private_file; /* Others may not read one of them, and so may not read the page. */
} inp_page_source;

/* Fills the empty `out` with a JSON array of the sampled functions' lines. Running out of memory
 * sets `out->failed`. */
void inp_page_put_sources(inp_buffer *out, const inp_page_tables *tables, inp_page_source *source);

#endif
