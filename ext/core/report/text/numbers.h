/* Numbers as people read them. None depends on the locale, which is the host's.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_TEXT_NUMBERS_H
#define INP_REPORT_TEXT_NUMBERS_H

#include "schema/sample_types.h"

/* Returned by value, so that `inp_format_time(t).text` can be an argument of printf. */
typedef struct inp_formatted {
    char text[32];
} inp_formatted;

inp_formatted inp_format_count(uint64_t count);
inp_formatted inp_format_time(uint64_t nanoseconds);
inp_formatted inp_format_bytes(uint64_t bytes);
inp_formatted inp_format_share(uint64_t part, uint64_t whole);

/* In the column's unit. */
inp_formatted inp_format_amount(inp_sample_type type, int64_t amount);

#endif
