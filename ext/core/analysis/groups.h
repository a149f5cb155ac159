/* A profile's sites, grouped by the value of one label.
 * Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_GROUPS_H
#define INP_ANALYSIS_GROUPS_H

#include "profile/model.h"

typedef struct inp_group {
    inprof_text value; /* empty for the samples without the key */
    int64_t total;     /* of the shown column */
    inp_site_list sites;
    bool shows; /* any of them does, in that column */
} inp_group;

typedef struct inp_groups {
    inp_group *list; /* heaviest first */
    size_t count;
    size_t shown; /* those that show, which come first */
    bool has_key;
    inp_table values;
    uint32_t *sites;
} inp_groups;

/* False if memory ran out. Free them either way. */
bool inp_groups_make(const inprof_profile *profile, inprof_text key, inp_groups *groups);
void inp_groups_free(inp_groups *groups);

/* Whether two keys differ by no more than a slip: in case, in punctuation or in one letter. */
bool inp_keys_are_similar(inprof_text a, inprof_text b);

/* For messages: each appends a list of what exists, cut to a readable length. The first also
 * says how the key that was `asked` for could have missed the work, if that is likely. */
void inp_list_keys(const inprof_profile *profile, inprof_text asked, inp_buffer *out);
void inp_list_values(const inp_groups *groups, inp_buffer *out);

/* Appends one item of such a list, which began at `begin`. False once the list is full. */
bool inp_list_item(inp_buffer *out, size_t begin, inprof_text item, size_t left);

#endif
