/* A site's labels: its tags, then `pid`, `thread_id`, `thread_name` and `thread_state`.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_LABELS_H
#define INP_PROFILE_LABELS_H

#include "profile/model.h"

/* This iterates over the labels of one site. */
typedef struct inp_labels {
    const inprof_profile *profile;
    const inp_site *site;
    size_t next;
    char digits[24];
} inp_labels;

/* Returns an iterator at a site's first label. */
static inline inp_labels inp_labels_of(const inprof_profile *profile, uint32_t site) {
    return (inp_labels){.profile = profile, .site = inp_site_at(profile, site)};
}

/* Takes the next label, or returns false past the last. No key comes twice, and no key or value is
 * empty. A label is valid until the next call. */
bool inp_labels_next(inp_labels *labels, inprof_tag *label);

/* Returns the value of a key that has not come yet, or empty text. */
inprof_text inp_labels_find(inp_labels *labels, inprof_text key);

/* Returns whether any site has the label or, if its value is empty, whether any lacks the key. */
bool inp_label_occurs(const inprof_profile *profile, inprof_tag label);

#endif
