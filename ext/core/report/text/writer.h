/* Text for a terminal or a pipe, with the options of the view that writes it. Whatever comes from a
 * profile goes through these calls, which mask its control characters.
 * Context: anywhere but a signal handler. Running out of memory sets `out.failed`. */
#ifndef INP_REPORT_TEXT_WRITER_H
#define INP_REPORT_TEXT_WRITER_H

#include "report/text/function_label.h"

/* This says which columns show what a row's amount is made of. */
typedef enum inp_breakdown_layout {
    INP_BREAKDOWN_NONE,
    INP_BREAKDOWN_TIMES,   /* They show CPU time and each thread state as times. */
    INP_BREAKDOWN_SHARES,  /* They show the same as shares of the row. */
    INP_BREAKDOWN_OBJECTS, /* One column shows the objects behind an amount of bytes. */
    INP_BREAKDOWN_BYTES    /* One column shows the bytes behind a count of objects. */
} inp_breakdown_layout;

/* A text writer holds a view's options and its output. A zeroed writer is plain and has no
 * limits. */
typedef struct inp_text_writer {
    inp_buffer out;
    const char *by, *output, *before, *after; /* These options are borrowed, or NULL. */
    bool lines, tree, json, shares, color, by_total;
    bool annotates;  /* The view shows lines beneath their functions. */
    uint32_t limit;  /* At most this many rows are shown. With 0, the view decides. */
    uint32_t width;  /* A width of 0 is unlimited. */
    uint32_t height; /* A grouped table's rows may take this many lines, or any number if 0. */
    inp_breakdown_layout breakdown_layout;
    inp_sample_type other_measure; /* A breakdown of objects or bytes shows this type. */
} inp_text_writer;

/* Sets up a writer from a view's options. `allowed` lists their names, with ", " between them, or
 * is NULL if they need no check. */
bool inp_text_writer_open(inp_text_writer *writer, const inprof_option *options, size_t count,
                          const char *allowed, inprof_error *error);

/* Returns the text, for the caller to free(). Returns NULL if `good` is false, or memory ran
 * out. */
char *inp_text_writer_close(inp_text_writer *writer, bool good, inprof_error *error);

/* Returns how many of `count` rows to show, where the view's own limit is `usual`. */
size_t inp_text_writer_rows(const inp_text_writer *writer, size_t count, size_t usual);

/* A style is how text looks on a terminal that has colour. */
typedef enum inp_style {
    INP_PLAIN,
    INP_STRONG,
    INP_FAINT,
    INP_RED,
    INP_GREEN,
    INP_YELLOW
} inp_style;

/* Sets the style until the next call, or the end of the line. */
void inp_text_writer_style(inp_text_writer *writer, inp_style style);

/* Ends the line, without its trailing spaces. */
void inp_text_writer_end_line(inp_text_writer *writer);

/* Returns the columns left on the current line, or SIZE_MAX if there is no limit. */
size_t inp_text_writer_width_left(const inp_text_writer *writer);

/* Writes the text, or its beginning and "..." if it is wider than `width`. Returns the columns that
 * it took. */
size_t inp_text_writer_head(inp_text_writer *writer, inprof_text text, size_t width);

/* Writes the text, or "..." and its end if it is wider than `width`. Returns the columns that it
 * took. */
size_t inp_text_writer_tail(inp_text_writer *writer, inprof_text text, size_t width);

/* Ends the line with `text`, wrapped to the column where it begins. */
void inp_text_writer_paragraph(inp_text_writer *writer, inprof_text text);

/* Writes an amount's share of `whole` and, unless the terminal is narrow, the amount itself. */
void inp_text_writer_amount(inp_text_writer *writer, inp_sample_type type, int64_t amount,
                            int64_t whole);

/* Writes a heading that is as wide as an amount. */
void inp_text_writer_heading(inp_text_writer *writer, const char *heading);

/* These are the widest name and the widest position (`file:line`) among labels that are shown
 * together. */
typedef struct inp_function_label_widths {
    size_t name, position;
} inp_function_label_widths;

/* Widens `widths` to fit a label. */
void inp_function_label_measure(const inp_text_writer *writer, inp_function_label label,
                                inp_function_label_widths *widths);

/* Writes a label's name and position, and ends the line. */
void inp_text_writer_label(inp_text_writer *writer, inp_function_label label,
                           inp_function_label_widths widths);

#endif
