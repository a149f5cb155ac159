/* A profile's sites, grouped by the value of one label.
 * Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_GROUPS_H
#define INP_ANALYSIS_GROUPS_H

#include "profile/model.h"

/* A group has the sites that share one value of the key. */
typedef struct inp_group {
    inprof_text value; /* This is empty for the samples without the key. */
    int64_t total;     /* This is the group's amount of the shown sample type. */
    inp_site_list sites;
    bool shows; /* A view of that type shows at least one of its sites. */
} inp_group;

/* These are all the groups of one key. */
typedef struct inp_groups {
    inp_group *list; /* The heaviest group comes first. */
    size_t count;
    size_t shown; /* This counts the groups that have `shows` set, which come first. */
    bool has_key; /* At least one site has the key. */
    inp_table values;
    uint32_t *sites;
} inp_groups;

/* Groups the sites by `key`. Returns false if memory ran out. Free the groups either way. */
bool inp_groups_make(const inprof_profile *profile, inprof_text key, inp_groups *groups);

/* Frees the groups' memory. */
void inp_groups_free(inp_groups *groups);

/* Returns whether two keys differ by no more than a typo: in case, in punctuation or in one
 * letter. */
bool inp_keys_are_similar(inprof_text a, inprof_text b);

/* Appends the profile's keys for a message, cut to a readable length. It also says how the key that
 * was `asked` for could have missed the work, if that is likely. */
void inp_list_keys(const inprof_profile *profile, inprof_text asked, inp_buffer *out);

/* Appends the groups' values for a message, cut to a readable length. */
void inp_list_values(const inp_groups *groups, inp_buffer *out);

/* Appends one item to a list that began at offset `begin`. `left` counts this item and those after
 * it. Returns false once the list is full. */
bool inp_list_item(inp_buffer *out, size_t begin, inprof_text item, size_t left);

#endif
