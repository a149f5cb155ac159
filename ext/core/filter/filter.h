/* Narrows a profile into a new one: see "Filters" in docs/reports.md. What matches nothing becomes
 * a warning of the new profile. Context: anywhere but a signal handler. */
#ifndef INP_FILTER_FILTER_H
#define INP_FILTER_FILTER_H

#include "profile/model.h"

typedef struct inp_moment {
    bool is_set;
    bool is_offset;       /* from the profile's start */
    int64_t microseconds; /* otherwise since the Unix epoch */
} inp_moment;

/* Set the fields above `depth`, which are borrowed, and call inp_filter_read. */
typedef struct inp_filter {
    const inprof_tag *tags;
    size_t tag_count;
    const inprof_option *options;
    size_t option_count;

    uint32_t depth; /* 0 for any */
    inp_moment since, until;
    const char *type; /* or NULL */
} inp_filter;

bool inp_filter_read(inp_filter *filter, inprof_error *error);

static inline bool inp_filter_has_times(const inp_filter *filter) {
    return filter->since.is_set || filter->until.is_set;
}

/* As inp_load_options takes them. Fails if the samples of `whole` have no times. */
bool inp_filter_range(const inp_filter *filter, const inprof_profile *whole, int64_t *since,
                      int64_t *until, inprof_error *error);

/* Sets which type the selection shows. Fails if `whole` has not the one asked for. */
bool inp_filter_type(const inp_filter *filter, const inprof_profile *whole,
                     inp_selection *selection, inprof_error *error);

/* `input` is `whole`, or else what was loaded of the filter's range of time. */
inprof_profile *inp_filter_apply(const inp_filter *filter, const inprof_profile *whole,
                                 const inprof_profile *input, inprof_error *error);

/* The steps of that. Each fills in an array, and sets `into->failed` if memory ran out. */

/* For each site, whether it has the tags. A key that ends in `!` rules its value out, and a value
 * that ends in `*` is a beginning, unless `whole` has recorded that very key or value. */
void inp_filter_sites(const inp_filter *filter, const inprof_profile *whole,
                      const inprof_profile *input, inprof_profile *into, bool *is_kept);

/* For each function, whether `only` and `hide` keep it. */
void inp_filter_functions(const inp_filter *filter, const inprof_profile *input,
                          inprof_profile *into, bool *is_kept);

/* For each node, the node of `into` that gets its time. */
void inp_filter_stacks(const inp_filter *filter, const inprof_profile *input, inprof_profile *into,
                       uint32_t *stacks);

#endif
