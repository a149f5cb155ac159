/* Text for a terminal or a pipe, with the options of the view that writes it. Whatever comes from a
 * profile goes through these calls, which mask its control characters.
 * Context: anywhere but a signal handler. Running out of memory sets `out.failed`. */
#ifndef INP_REPORT_TEXT_WRITER_H
#define INP_REPORT_TEXT_WRITER_H

#include "profile/model.h"

/* The columns that say what a row's amount is made of. */
typedef enum inp_parts {
    INP_PARTS_NONE,
    INP_PARTS_TIMES,
    INP_PARTS_SHARES,
    INP_PARTS_OBJECTS,
    INP_PARTS_BYTES
} inp_parts;

typedef struct inp_sheet {
    inp_buffer out;
    const char *by, *output, *before, *after; /* borrowed, or NULL */
    bool lines, tree, json, shares, color, by_total;
    bool annotates;  /* it shows lines beneath their functions */
    uint32_t limit;  /* of rows; 0 for the view's own */
    uint32_t width;  /* 0 for any */
    uint32_t height; /* the lines that the rows of a grouped table may take; 0 for any */
    inp_parts parts;
} inp_sheet;

/* `allowed` lists the view's options, with ", " between them. NULL is for names known to be sound.
 */
bool inp_sheet_open(inp_sheet *sheet, const inprof_option *options, size_t count,
                    const char *allowed, inprof_error *error);

/* Gives the text, for the caller to free(). Gives NULL if `good` is false, or memory ran out. */
char *inp_sheet_close(inp_sheet *sheet, bool good, inprof_error *error);

/* How many of `count` rows to show. */
size_t inp_sheet_rows(const inp_sheet *sheet, size_t count, size_t usual);

typedef enum inp_ink { INP_PLAIN, INP_STRONG, INP_FAINT, INP_RED, INP_GREEN, INP_YELLOW } inp_ink;

/* It holds until the next, or the end of the line. */
void inp_sheet_ink(inp_sheet *sheet, inp_ink ink);
void inp_sheet_end_line(inp_sheet *sheet);

/* The columns left on the current line: SIZE_MAX if there is no limit. */
size_t inp_sheet_room(const inp_sheet *sheet);

/* Each puts "..." for what does not fit in `width`, and returns the columns that it took. */
size_t inp_sheet_head(inp_sheet *sheet, inprof_text text, size_t width);
size_t inp_sheet_tail(inp_sheet *sheet, inprof_text text, size_t width);

/* Ends the line with `text`, wrapped to the column where it begins. */
void inp_sheet_paragraph(inp_sheet *sheet, inprof_text text);

/* A share of `whole` and, unless the terminal is narrow, the amount. Or a heading as wide. */
void inp_sheet_amount(inp_sheet *sheet, inp_column column, int64_t amount, int64_t whole);
void inp_sheet_heading(inp_sheet *sheet, const char *heading);

/* A function, and the line to show with its file. */
typedef struct inp_mention {
    const inprof_profile *profile;
    uint32_t function;
    uint32_t line;
} inp_mention;

/* The widest name and place among those that are shown together. */
typedef struct inp_mention_widths {
    size_t name, place;
} inp_mention_widths;

void inp_mention_measure(const inp_sheet *sheet, inp_mention mention, inp_mention_widths *widths);

/* Ends the line with it. */
void inp_sheet_mention(inp_sheet *sheet, inp_mention mention, inp_mention_widths widths);

#endif
