/* Says where the samples that lack a tag ran, and what would give it to them.
 * Context: anywhere but a signal handler. Running out of memory sets the output's `failed`. */
#ifndef INP_REPORT_TEXT_UNTAGGED_H
#define INP_REPORT_TEXT_UNTAGGED_H

#include "report/text/writer.h"

/* Each tells of the writer's key or else of a filter's, and says nothing unless most samples lack
 * that. The first writes paragraphs and a blank line, and the second a comma and a JSON member. */
void inp_view_untagged(inp_text_writer *writer, const inprof_profile *profile);
void inp_json_untagged(inp_text_writer *writer, const inprof_profile *profile);

/* Appends a comma and a member for the page: the same paragraphs, for each key that has any. */
void inp_page_untagged(inp_buffer *out, const inprof_profile *profile);

#endif
