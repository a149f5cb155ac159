/* The files of report/html/page, which the assembler finds through the compiler's -I. No compiler
 * lists them as dependencies, so each build names them itself.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_ASSETS_H
#define INP_REPORT_HTML_ASSETS_H

#include "base/buffer.h"

/* Returns the HTML document, which has a `{{name}}` wherever something is to be put in. */
inprof_text inp_page_template(void);

/* Appends the page's style sheets. */
void inp_page_put_style(inp_buffer *out);

/* Appends the page's modules as one script. */
void inp_page_put_script(inp_buffer *out);

#endif
