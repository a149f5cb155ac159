/* Lines of text, numbered from 1, and the words in them.
 * Context: anywhere but a signal handler. Running out of memory sets the buffers' `failed`. */
#ifndef INP_SOURCE_LINES_H
#define INP_SOURCE_LINES_H

#include "base/buffer.h"

/* This is a list of lines. A zeroed list is empty. */
typedef struct inp_lines {
    inp_buffer text; /* This has all the lines, without their line ends. */
    inp_buffer ends; /* This has a size_t for each line: its end in `text`. */
} inp_lines;

/* Returns a file's content without its UTF-8 byte order mark, if it has one. */
inprof_text inp_without_byte_order_mark(inprof_text content);

/* Removes the first line, and its LF, CRLF or CR, from `content`, which must not be empty. Returns
 * the line without that ending. */
inprof_text inp_take_line(inprof_text *content);

/* Appends the lines of UTF-8 text, with U+FFFD for each byte that is not valid. */
void inp_lines_split(inp_lines *lines, inprof_text content);

/* Makes a line of what has been appended to `text` since the last one. */
void inp_lines_end(inp_lines *lines);

/* Returns the line with that number. A line that does not exist is empty. */
inprof_text inp_lines_at(const inp_lines *lines, uint32_t number);

/* Frees the list's memory, and leaves it empty. */
void inp_lines_free(inp_lines *lines);

/* Returns the number of lines. */
static inline uint32_t inp_lines_count(const inp_lines *lines) {
    return (uint32_t)INP_COUNT(lines->ends, size_t);
}

/* Returns whether memory ran out while lines were being appended. */
static inline bool inp_lines_failed(const inp_lines *lines) {
    return lines->text.failed || lines->ends.failed;
}

/* Returns whether the byte can be part of a name or a number. */
bool inp_is_word_byte(char byte);

/* Returns whether the byte is among `bytes`, which NUL never is. */
bool inp_is_one_of(char byte, const char *bytes);

/* Counts the spaces and tabs that the line begins with. */
size_t inp_indent_of(inprof_text line);

/* Removes the next word, and whatever precedes it, from `text`. Returns the word, which is empty if
 * none was left. */
inprof_text inp_take_word(inprof_text *text);

/* Returns whether `word` is one of `words`, which have a space between them. */
bool inp_word_is_among(inprof_text word, const char *words);

/* Returns whether the line has one of `words`. */
bool inp_has_word(inprof_text line, const char *words);

/* Returns whether the line, past its indentation, begins with one of `words`. */
bool inp_begins_with_word(inprof_text line, const char *words);

/* Returns whether `part` is a substring of the text. */
bool inp_has_part(inprof_text text, const char *part);

#endif
