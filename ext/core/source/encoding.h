/* Reads source code in the encoding that it declares, as Python and Ruby do.
 * Context: anywhere but a signal handler. */
#ifndef INP_SOURCE_ENCODING_H
#define INP_SOURCE_ENCODING_H

#include "source/lines.h"

/* Appends the lines of a source file. They are decoded as a comment such as `# coding: latin-1` on
 * the first or second line says. A file with none, or with one that the system does not know, is
 * read as UTF-8. */
void inp_lines_decode(inp_lines *lines, inprof_text content);

#endif
