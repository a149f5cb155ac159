/* Narrows a profile into a new one: see "Filters" in docs/reports.md. What matches nothing becomes
 * a warning of the new profile. Context: anywhere but a signal handler. */
#ifndef INP_FILTER_FILTER_H
#define INP_FILTER_FILTER_H

#include "profile/model.h"

/* A moment is a value of `since` or `until`. */
typedef struct inp_moment {
    bool is_set;
    bool is_offset;       /* It counts from the profile's start, and not from the Unix epoch. */
    int64_t microseconds; /* This is the time since that origin. */
} inp_moment;

/* This is a filter. Set the fields above `depth`, which are borrowed, and call inp_filter_read. */
typedef struct inp_filter {
    const inprof_tag *tags;
    size_t tag_count;
    const inprof_option *options;
    size_t option_count;

    uint32_t depth; /* Stacks are cut to this many frames, unless it is 0. */
    inp_moment since, until;
    const char *type; /* This names the sample type to show, or is NULL. */
} inp_filter;

/* Checks the tags and the options, and fills in the other fields from them. */
bool inp_filter_read(inp_filter *filter, inprof_error *error);

/* Returns whether the filter has `since` or `until`. */
static inline bool inp_filter_has_times(const inp_filter *filter) {
    return filter->since.is_set || filter->until.is_set;
}

/* Sets the filter's range of time, as inp_load_options takes it. It fails if the samples of `whole`
 * have no times. */
bool inp_filter_range(const inp_filter *filter, const inprof_profile *whole, int64_t *since,
                      int64_t *until, inprof_error *error);

/* Sets which sample type the selection shows. It fails if `whole` lacks the type that was asked
 * for. */
bool inp_filter_type(const inp_filter *filter, const inprof_profile *whole,
                     inp_selection *selection, inprof_error *error);

/* Returns a new profile of what passes the filter, or NULL. `input` is `whole`, or else what was
 * loaded of the filter's range of time. */
inprof_profile *inp_filter_apply(const inp_filter *filter, const inprof_profile *whole,
                                 const inprof_profile *input, inprof_error *error);

/* Sets `is_kept` for each site that has the filter's tags. A key that ends in `!` rules its value
 * out, and a value that ends in `*` is a prefix, unless `whole` has recorded that very key or
 * value. Running out of memory sets `into->failed`. */
void inp_filter_sites(const inp_filter *filter, const inprof_profile *whole,
                      const inprof_profile *input, inprof_profile *into, bool *is_kept);

/* Sets `is_kept` for each function that `only` and `hide` keep. Running out of memory sets
 * `into->failed`. */
void inp_filter_functions(const inp_filter *filter, const inprof_profile *input,
                          inprof_profile *into, bool *is_kept);

/* Sets `stacks` to the node of `into` that gets each node's time. Running out of memory sets
 * `into->failed`. */
void inp_filter_stacks(const inp_filter *filter, const inprof_profile *input, inprof_profile *into,
                       uint32_t *stacks);

#endif
