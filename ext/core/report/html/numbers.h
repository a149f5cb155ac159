/* Writes the bulk of a page's data, which page/profile.js reads.
 *
 * Each number is a run of the characters from '?' to '~', which mean nothing to HTML. One holds
 * five bits, the lowest first, and a sixth that says that more follow. Each list begins with its
 * length. In order:
 *
 *   frames       function, line
 *   nodes        in runs, each node of which calls the next: how many levels to go up from the
 *                node before to find the caller, and a list of: frame
 *   label sets   a list of: key, value
 *   sites        node less that of the site before, label set, a value for each type
 *   buckets      a list of: site, a value for each type
 *   spans        site, start less that of the span before, length, a value for each type
 *
 * A wait that crosses buckets is a span, so its size does not grow with the time that it lasts.
 * So is a sample of a snapshot, which lasts until its process's next snapshot.
 *
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_NUMBERS_H
#define INP_REPORT_HTML_NUMBERS_H

#include "report/html/tables.h"

/* Buckets are the equal periods that samples are added up in. Times are in microseconds. */
typedef struct inp_page_buckets {
    int64_t start, end, width;
    uint32_t count; /* This is 0 if the samples have no times. */
    uint64_t cells; /* This counts the pairs of a bucket and a site that has samples in it. */
    uint64_t spans; /* This counts the waits that cross buckets, and the samples of snapshots. */
} inp_page_buckets;

/* Chooses the buckets for a profile. Returns false if memory ran out. */
bool inp_page_buckets_choose(const inprof_profile *profile, inp_page_buckets *buckets);

/* Appends the data, as text that is far quicker to read than JSON. Running out of memory sets
 * `out->failed`. */
void inp_page_put_numbers(inp_buffer *out, const inp_page_tables *tables,
                          const inp_page_buckets *buckets);

#endif
