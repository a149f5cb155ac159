/* Reads the lines of a stream of text, however they end. The text is UTF-8, unless a byte order
 * mark says otherwise. Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_IO_TEXT_LINES_H
#define INP_IO_TEXT_LINES_H

#include "io/decoder.h"
#include "io/stream.h"

/* This is a reader of lines. */
typedef struct inp_text_lines {
    inp_stream *stream;
    uint64_t number; /* This is the number of the last line that was read, from 1. */
    bool is_decoded; /* This is false for UTF-8, which needs no decoder. */
    inp_decoder decoder;
    inp_buffer undecoded; /* This holds the start of a character whose end has yet to be read. */
    inp_buffer text;
    size_t at;         /* This is where the next line begins in `text`. */
    bool after_return; /* The last line ended in CR, so an LF that follows belongs to it. */
} inp_text_lines;

/* Begins to read a stream that has not yet been read. `name` is for the message of a failure. */
bool inp_text_lines_open(inp_text_lines *lines, inp_stream *stream, const char *name,
                         inprof_error *error);

/* This tells what inp_text_lines_next has found. */
typedef enum inp_line_status {
    INP_LINE_WHOLE,
    INP_LINE_UNENDED, /* The line is the last, and has no newline. */
    INP_LINE_NONE,    /* The stream has ended. */
    INP_LINE_TOO_LONG,
    INP_LINE_NO_MEMORY
} inp_line_status;

/* Gives the next line, without newline or byte order mark. It is valid until the next call. */
inp_line_status inp_text_lines_next(inp_text_lines *lines, inprof_text *line);

/* Frees the reader, whether or not it could be opened, and leaves the stream open. */
void inp_text_lines_free(inp_text_lines *lines);

#endif
