/* Saves the interactive page: see docs/page.md. Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_PAGE_H
#define INP_REPORT_HTML_PAGE_H

#include "diff/diff.h"
#include "report/html/sources.h"

/* Saves the page of a profile. It has a time strip if the profile has single samples. */
bool inp_page_save(const inprof_profile *profile, const char *path, inp_page_source *source,
                   inprof_error *error);

/* Saves the page of a comparison. */
bool inp_page_save_diff(inp_diff *diff, const char *path, inp_page_source *source,
                        inprof_error *error);

#endif
