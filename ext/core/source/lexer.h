/* Sets a file's code apart from its strings and comments, as far as that takes no parser.
 * Context: anywhere but a signal handler. */
#ifndef INP_SOURCE_LEXER_H
#define INP_SOURCE_LEXER_H

#include "source/syntax.h"

/* This byte stands for each byte within a string. No source file has it, since a file with a NUL is
 * not text. */
#define INP_STRING_BYTE '\0'

/* Fills `code` with lines as long as those of `text`, in which comments are spaces and the content
 * of strings is INP_STRING_BYTE, but for the code that they interpolate. Appends a bool to
 * `continues` for each line: whether it carries on the statement of the line before. */
void inp_lex(const inp_lines *text, inp_syntax syntax, inp_lines *code, inp_buffer *continues);

#endif
