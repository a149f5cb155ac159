/* Profiles that are made in memory, for the tests of filters and views. Context: a cmocka test. */
#ifndef TEST_SUPPORT_PROFILES_H
#define TEST_SUPPORT_PROFILES_H

#include "recordings.h"

/* Samples of 10 ms, spread evenly over the profile's time unless `from` and `to` say otherwise. */
typedef struct made_stack {
    const char *frames; /* "name@file:first:line;...", root first; all but the name is optional */
    int count;
    const char *tags; /* "key=value,...", or NULL */
    int from, to;     /* milliseconds */
} made_stack;

/* One process that began at REC_START. The list ends at a zeroed item. */
inprof_profile *made_profile(int milliseconds, const made_stack *stacks);

/* Each adds to a profile that is not finished, from text as in made_stack, and gives the index. */
uint32_t made_string(inprof_profile *profile, const char *text);
uint32_t made_node(inprof_profile *profile, const char *frames);
uint32_t made_tags(inprof_profile *profile, const char *text);

/* "root;leaf COUNT" for each stack, in order of text, with ", " between them. Valid until the next
 * call. */
const char *made_stacks(const inprof_profile *profile);

/* Takes "name=value,..." apart, into memory that is valid until the fourth call after. */
typedef struct made_pairs {
    inprof_option options[8];
    inprof_tag tags[8];
    size_t count;
} made_pairs;
const made_pairs *made_split(const char *text);

inprof_profile *made_filter(const inprof_profile *profile, const char *tags, const char *options);

/* Fails unless the filter keeps `count` samples of those stacks, with that warning or with none. */
void assert_filter_keeps(const made_stack *stacks, const char *tags, const char *options, int count,
                         const char *warning);

#endif
