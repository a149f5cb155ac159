/* What page/changes.js needs in order to give the verdicts of the text.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_DIFF_H
#define INP_REPORT_HTML_DIFF_H

#include "report/html/tables.h"

/* Appends the member `diff` of the page's facts, and leaves the verdicts as they were. Running out
 * of memory sets `out->failed`. */
void inp_page_put_diff(inp_buffer *out, inp_diff *diff, const inp_page_tables *tables);

#endif
