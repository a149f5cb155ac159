/* The latest samples of a directory or a process, read on a thread of their own, so that a large
 * recording never holds up the keys. Context: anywhere but a signal handler; one thread at a time.
 */
#ifndef INP_CLI_SAMPLING_TOP_FEED_H
#define INP_CLI_SAMPLING_TOP_FEED_H

#include "attach/attachment.h"
#include "filter/filter.h"

/* Set the fields above `reading`, and zero the rest. */
typedef struct inp_feed {
    const char *directory;      /* or else: */
    inp_attachment *attachment; /* owned */
    const inp_filter *filter;
    uint64_t window; /* nanoseconds, or 0 for all */

    struct inp_feed_reading *reading; /* NULL unless one is under way */
    inprof_error absence;             /* why the last gave no profile */
} inp_feed;

bool inp_feed_ask(inp_feed *feed, inprof_error *error);

/* Waits a moment for what was asked for. Once it has come, `reading` is NULL and `*profile` is what
 * passes the filter, or NULL if nothing has been recorded yet. */
bool inp_feed_take(inp_feed *feed, inprof_profile **profile, inprof_error *error);

/* Call often. False once the process and its descendants have ended. */
bool inp_feed_tend(inp_feed *feed);

void inp_feed_close(inp_feed *feed);

#endif
