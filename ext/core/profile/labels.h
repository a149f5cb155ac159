/* A site's labels: its tags, then `pid`, `thread_id`, `thread_name` and `thread_state`.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_LABELS_H
#define INP_PROFILE_LABELS_H

#include "profile/model.h"

typedef struct inp_labels {
    const inprof_profile *profile;
    const inp_site *site;
    size_t next;
    char digits[24];
} inp_labels;

static inline inp_labels inp_labels_of(const inprof_profile *profile, uint32_t site) {
    return (inp_labels){.profile = profile, .site = inp_site_at(profile, site)};
}

/* False past the last. No key comes twice, and no key or value is empty. A label is valid until
 * the next call. */
bool inp_labels_next(inp_labels *labels, inprof_tag *label);

/* The value of a key that has not come yet, or empty text. */
inprof_text inp_labels_find(inp_labels *labels, inprof_text key);

/* Whether any site has it. With an empty value: whether any lacks the key. */
bool inp_label_occurs(const inprof_profile *profile, inprof_tag label);

#endif
