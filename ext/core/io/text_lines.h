/* The lines of a stream of text, however they end, with UTF-16 turned into UTF-8.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_IO_TEXT_LINES_H
#define INP_IO_TEXT_LINES_H

#include "io/stream.h"

typedef enum inp_encoding { INP_BYTES, INP_UTF16_LITTLE, INP_UTF16_BIG } inp_encoding;

/* By the first bytes of a file. */
inp_encoding inp_encoding_of(inprof_text head);

/* Set `stream` and `encoding`, and zero the rest. */
typedef struct inp_text_lines {
    inp_stream *stream;
    inp_encoding encoding;
    uint64_t number; /* of the last line, from 1 */
    inp_buffer text, undecoded;
    size_t at; /* in `text` */
    bool after_return;
} inp_text_lines;

typedef enum inp_line_status {
    INP_LINE_WHOLE,
    INP_LINE_UNENDED, /* the last, with no newline */
    INP_LINE_NONE,
    INP_LINE_TOO_LONG,
    INP_LINE_NO_MEMORY
} inp_line_status;

/* The line has no newline or byte order mark, and is valid until the next call. */
inp_line_status inp_text_lines_next(inp_text_lines *lines, inprof_text *line);
void inp_text_lines_free(inp_text_lines *lines);

/* Appends Latin-1, as Windows extends it, in UTF-8. */
void inp_append_latin1(inp_buffer *out, inprof_text text);

#endif
