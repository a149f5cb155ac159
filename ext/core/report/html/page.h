/* The page and the flame graph, as files: see docs/page.md.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_PAGE_H
#define INP_REPORT_HTML_PAGE_H

#include "diff/diff.h"
#include "formats/writers.h"

inp_profile_writer inp_write_svg;

/* The source in a page. Set `is_left_out` and zero the rest, which saving fills in. */
typedef struct inp_page_source {
    bool is_left_out;
    uint32_t file_count;   /* of the files that have lines in it */
    bool has_private_file; /* others may not read one of them, and so they may not read the page */
} inp_page_source;

/* The page has a time strip if there are single samples. */
bool inp_page_save(const inprof_profile *profile, const char *path, inp_page_source *source,
                   inprof_error *error);

/* Saves the page of a comparison. */
bool inp_page_save_diff(inp_diff *diff, const char *path, inp_page_source *source,
                        inprof_error *error);

#endif
