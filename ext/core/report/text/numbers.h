/* Numbers as people read them. None depends on the locale, which is the host's.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_TEXT_NUMBERS_H
#define INP_REPORT_TEXT_NUMBERS_H

#include "schema/sample_types.h"

/* This is a formatted number. It is returned by value, so that `inp_format_time(t).text` can be an
 * argument of printf. */
typedef struct inp_formatted {
    char text[32];
} inp_formatted;

/* Formats a count, as "12,345". */
inp_formatted inp_format_count(uint64_t count);

/* Formats a time, as "12.3 ms" or "1.23 s". */
inp_formatted inp_format_time(uint64_t nanoseconds);

/* Formats a share, as "12.3%". A share of nothing is "0.0%". */
inp_formatted inp_format_share(uint64_t part, uint64_t whole);

/* Formats an amount in the unit of its sample type, as a count, a time or a size such as "1.2
 * MiB". */
inp_formatted inp_format_amount(inp_sample_type type, int64_t amount);

#endif
