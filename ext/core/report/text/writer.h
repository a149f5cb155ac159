/* Text for a terminal or a pipe, with the options of the view that writes it. Whatever comes from a
 * profile goes through these calls, which mask its control characters.
 * Context: anywhere but a signal handler. Running out of memory sets `out.failed`. */
#ifndef INP_REPORT_TEXT_WRITER_H
#define INP_REPORT_TEXT_WRITER_H

#include "report/text/function_label.h"

/* The columns that say what a row's amount is made of. */
typedef enum inp_breakdown_layout {
    INP_BREAKDOWN_NONE,
    INP_BREAKDOWN_TIMES,
    INP_BREAKDOWN_SHARES,
    INP_BREAKDOWN_OBJECTS,
    INP_BREAKDOWN_BYTES
} inp_breakdown_layout;

typedef struct inp_text_writer {
    inp_buffer out;
    const char *by, *output, *before, *after; /* borrowed, or NULL */
    bool lines, tree, json, shares, color, by_total;
    bool annotates;  /* it shows lines beneath their functions */
    uint32_t limit;  /* of rows; 0 for the view's own */
    uint32_t width;  /* 0 for any */
    uint32_t height; /* the lines that the rows of a grouped table may take; 0 for any */
    inp_breakdown_layout breakdown_layout;
    inp_sample_type other_measure; /* The parts show this type, if they are objects or bytes. */
} inp_text_writer;

/* `allowed` lists the view's options, with ", " between them. NULL is for names known to be sound.
 */
bool inp_text_writer_open(inp_text_writer *writer, const inprof_option *options, size_t count,
                          const char *allowed, inprof_error *error);

/* Gives the text, for the caller to free(). Gives NULL if `good` is false, or memory ran out. */
char *inp_text_writer_close(inp_text_writer *writer, bool good, inprof_error *error);

/* How many of `count` rows to show. */
size_t inp_text_writer_rows(const inp_text_writer *writer, size_t count, size_t usual);

typedef enum inp_style {
    INP_PLAIN,
    INP_STRONG,
    INP_FAINT,
    INP_RED,
    INP_GREEN,
    INP_YELLOW
} inp_style;

/* It holds until the next, or the end of the line. */
void inp_text_writer_style(inp_text_writer *writer, inp_style style);
void inp_text_writer_end_line(inp_text_writer *writer);

/* The columns left on the current line: SIZE_MAX if there is no limit. */
size_t inp_text_writer_width_left(const inp_text_writer *writer);

/* Each puts "..." for what does not fit in `width`, and returns the columns that it took. */
size_t inp_text_writer_head(inp_text_writer *writer, inprof_text text, size_t width);
size_t inp_text_writer_tail(inp_text_writer *writer, inprof_text text, size_t width);

/* Ends the line with `text`, wrapped to the column where it begins. */
void inp_text_writer_paragraph(inp_text_writer *writer, inprof_text text);

/* A share of `whole` and, unless the terminal is narrow, the amount. Or a heading as wide. */
void inp_text_writer_amount(inp_text_writer *writer, inp_sample_type type, int64_t amount,
                            int64_t whole);
void inp_text_writer_heading(inp_text_writer *writer, const char *heading);

/* The widest name and place among those that are shown together. */
typedef struct inp_function_label_widths {
    size_t name, position;
} inp_function_label_widths;

void inp_function_label_measure(const inp_text_writer *writer, inp_function_label label,
                                inp_function_label_widths *widths);

/* Ends the line with it. */
void inp_text_writer_label(inp_text_writer *writer, inp_function_label label,
                           inp_function_label_widths widths);

#endif
