/* Identifies the function that a row of a view shows.
 * Context: any. */
#ifndef INP_REPORT_TEXT_FUNCTION_LABEL_H
#define INP_REPORT_TEXT_FUNCTION_LABEL_H

#include "profile/model.h"

/* A label is a function, and the line to show with its file. */
typedef struct inp_function_label {
    const inprof_profile *profile;
    uint32_t function;
    uint32_t line;
} inp_function_label;

#endif
