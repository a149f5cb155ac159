/* The pieces of a text report. None depends on the locale, which is the host's.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_CELLS_H
#define INP_REPORT_CELLS_H

#include "profile/model.h"

/* Returned by value, so that `inp_cell_time(t).text` can be an argument of printf. */
typedef struct inp_cell {
    char text[32];
} inp_cell;

inp_cell inp_cell_count(uint64_t count);
inp_cell inp_cell_time(uint64_t nanoseconds);
inp_cell inp_cell_share(uint64_t part, uint64_t whole);

/* Appends text from a profile, with its control characters masked. */
void inp_put_text(inp_buffer *out, inprof_text text);

/* The width of a column of names that was `width` wide, once it holds this function's too. */
size_t inp_widen_for(const inprof_profile *profile, uint32_t function, size_t width);

/* Ends a line with the function's name, padded to `width`, and its file and line. */
void inp_put_function(inp_buffer *out, const inprof_profile *profile, uint32_t function,
                      size_t width);

/* By name, file and line, so that ties fall the same way in whatever order files were read. */
int inp_compare_functions(const inprof_profile *profile, uint32_t left, uint32_t right);

#endif
