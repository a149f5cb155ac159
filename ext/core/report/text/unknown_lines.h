/* Line 0 is a line that is not known. The views that show lines say so, and why.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_TEXT_UNKNOWN_LINES_H
#define INP_REPORT_TEXT_UNKNOWN_LINES_H

#include "report/text/function_label.h"

/* This is why an interpreter's frame has no line. */
#define INP_WHY_LINE_IS_UNKNOWN                                                                    \
    "the interpreter did not tell it, as in code that a JIT has compiled or inlined"

/* Returns whether the label is of sampled, interpreted code with no line. Native code and imports
 * often have none at all, which needs no remark. */
bool inp_line_is_unknown(inp_function_label label);

/* Appends, as sentences, how much of the profile has no line in its innermost interpreted frame.
 * It appends nothing if that is too little to mislead. */
void inp_view_unknown_lines(const inprof_profile *profile, inp_buffer *out);

#endif
