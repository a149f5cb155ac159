/* The columns that UTF-8 takes on a terminal, whatever the locale. Context: any. */
#ifndef INP_BASE_WIDTH_H
#define INP_BASE_WIDTH_H

#include "inprof/common.h"

size_t inp_width_of(inprof_text text);

/* As much of its beginning, or of its end, as fits. */
inprof_text inp_width_head(inprof_text text, size_t width);
inprof_text inp_width_tail(inprof_text text, size_t width);

#endif
