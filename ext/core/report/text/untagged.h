/* Says where the samples that lack a tag ran, and what would give it to them.
 * Context: anywhere but a signal handler. Running out of memory sets the output's `failed`. */
#ifndef INP_REPORT_TEXT_UNTAGGED_H
#define INP_REPORT_TEXT_UNTAGGED_H

#include "report/text/writer.h"

/* Writes paragraphs and a blank line about the writer's key, or else a filter's. It writes nothing
 * unless most samples lack that key. */
void inp_view_untagged(inp_text_writer *writer, const inprof_profile *profile);

/* Appends what inp_view_untagged would say as a JSON member, after a comma. */
void inp_json_untagged(inp_text_writer *writer, const inprof_profile *profile);

/* Appends a comma and a JSON member for the page, with the paragraphs of each key that has any. */
void inp_page_untagged(inp_buffer *out, const inprof_profile *profile);

#endif
