/* Lines of text, numbered from 1, and the words in them.
 * Context: anywhere but a signal handler. Running out of memory sets the buffers' `failed`. */
#ifndef INP_SOURCE_LINES_H
#define INP_SOURCE_LINES_H

#include "base/buffer.h"

/* A zeroed one has no lines. */
typedef struct inp_lines {
    inp_buffer text; /* without the ends of lines */
    inp_buffer ends; /* size_t: where each line ends */
} inp_lines;

/* Returns a file's content less the mark that some editors begin it with. */
inprof_text inp_without_byte_order_mark(inprof_text content);

/* Takes the first line off `content`, which is not empty, and the LF, CRLF or CR that ends it. */
inprof_text inp_take_line(inprof_text *content);

/* Appends the lines of UTF-8 text, with U+FFFD for each byte that is not valid. */
void inp_lines_split(inp_lines *lines, inprof_text content);

/* Makes a line of what has been appended to `text` since the last one. */
void inp_lines_end(inp_lines *lines);

/* A line that does not exist is empty. */
inprof_text inp_lines_at(const inp_lines *lines, uint32_t number);

void inp_lines_free(inp_lines *lines);

static inline uint32_t inp_lines_count(const inp_lines *lines) {
    return (uint32_t)INP_COUNT(lines->ends, size_t);
}

static inline bool inp_lines_failed(const inp_lines *lines) {
    return lines->text.failed || lines->ends.failed;
}

/* Returns whether the byte can be part of a name or a number. */
bool inp_is_word_byte(char byte);

/* Returns whether the byte is among `bytes`, which NUL never is. */
bool inp_is_one_of(char byte, const char *bytes);

/* Counts the spaces and tabs that the line begins with. */
size_t inp_indent_of(inprof_text line);

/* Takes the next word off `text`, and whatever precedes it. The word is empty past the last. */
inprof_text inp_take_word(inprof_text *text);

/* Returns whether `word` is one of `words`, which have a space between them. */
bool inp_word_is_among(inprof_text word, const char *words);

/* Returns whether the line has one of `words`. */
bool inp_has_word(inprof_text line, const char *words);

/* Returns whether the line, past its indentation, begins with one of `words`. */
bool inp_begins_with_word(inprof_text line, const char *words);

/* Returns whether `part` occurs anywhere in the text. */
bool inp_has_part(inprof_text text, const char *part);

#endif
