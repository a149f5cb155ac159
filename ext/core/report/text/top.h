/* One page of `inprof top`. Context: anywhere but a signal handler. */
#ifndef INP_REPORT_TEXT_TOP_H
#define INP_REPORT_TEXT_TOP_H

#include "profile/model.h"

/* A grouping is what the rows stand for. The `g` key goes through them in this order. */
typedef enum inp_grouping {
    INP_BY_FUNCTION,
    INP_BY_LINE,
    INP_BY_TAG,
    INP_BY_PROCESS,
    INP_BY_THREAD,
    INP_BY_STATE
} inp_grouping;

/* This is the state that a page of `top` shows. */
typedef struct inp_top_view {
    const char *subject; /* This names the pid or the directory. */
    const char *absence; /* This says why there is no profile. */
    uint64_t window;     /* The page covers this many nanoseconds, or everything if it is 0. */
    uint64_t slowed_to;  /* This is the time between pages, if that is longer than was asked. */
    int64_t time; /* The profile was loaded at this many microseconds since the Unix epoch. */
    inp_grouping grouping;
    inp_buffer key; /* This is the key for INP_BY_TAG. The view owns it. */
    bool by_total;
    bool is_loading, is_paused, has_ended, shows_help;

    unsigned width;  /* A width of 0 is unlimited. */
    unsigned height; /* This is 0 for a page that is printed, and so takes no keys. */
    bool has_color, has_utf8;
} inp_top_view;

/* Groups the view by a key, as `report --by` does. */
void inp_top_group_by(inp_top_view *view, const char *key);

/* Goes on to the next grouping that the profile has. `profile` may be NULL. */
void inp_top_next_grouping(inp_top_view *view, const inprof_profile *profile);

/* Appends lines that fit the view. `profile` may be NULL. Running out of memory sets
 * `page->failed`. */
void inp_top_page(const inp_top_view *view, const inprof_profile *profile, inp_buffer *page);

#endif
