/* One page of `inprof top`. Context: anywhere but a signal handler. */
#ifndef INP_REPORT_TEXT_TOP_H
#define INP_REPORT_TEXT_TOP_H

#include "profile/model.h"

/* In the order in which they are gone through. */
typedef enum inp_grouping {
    INP_BY_FUNCTION,
    INP_BY_LINE,
    INP_BY_TAG,
    INP_BY_PROCESS,
    INP_BY_THREAD,
    INP_BY_STATE
} inp_grouping;

typedef struct inp_top_view {
    const char *subject; /* the pid or the directory, in words */
    const char *absence; /* why there is no profile */
    uint64_t window;     /* nanoseconds, or 0 for all */
    uint64_t slowed_to;  /* the time between pages, if it is longer than was asked for */
    int64_t time;        /* of the profile, in microseconds since the Unix epoch */
    inp_grouping grouping;
    inp_buffer key; /* of INP_BY_TAG; owned */
    bool by_total;
    bool is_loading, is_paused, has_ended, shows_help;

    unsigned width;  /* 0 for any */
    unsigned height; /* 0 for a page that is printed, and so has no keys */
    bool has_color, has_utf8;
} inp_top_view;

/* `key` is as for `report --by`. */
void inp_top_group_by(inp_top_view *view, const char *key);

/* Goes on to the next grouping that `profile` has. Here and below, that may be NULL. */
void inp_top_next_grouping(inp_top_view *view, const inprof_profile *profile);

/* Appends lines that fit the view. Running out of memory sets `page->failed`. */
void inp_top_page(const inp_top_view *view, const inprof_profile *profile, inp_buffer *page);

#endif
