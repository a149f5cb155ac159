/* The columns that UTF-8 takes on a terminal, whatever the locale. Context: any. */
#ifndef INP_BASE_WIDTH_H
#define INP_BASE_WIDTH_H

#include "inprof/common.h"

/* Returns the number of columns that the text takes. */
size_t inp_width_of(inprof_text text);

/* Returns as much of the text's beginning as fits in `width` columns. */
inprof_text inp_width_head(inprof_text text, size_t width);

/* Returns as much of the text's end as fits in `width` columns. */
inprof_text inp_width_tail(inprof_text text, size_t width);

#endif
