/* Picks sites by their labels: any of the values given for one key, and every key. */
#include "base/text.h"
#include "profile/filter.h"
#include "profile/groups.h"
#include "profile/labels.h"

enum { MOST_QUOTED = 200 };

static int quoted_size(inprof_text text) {
    return text.size < MOST_QUOTED ? (int)text.size : MOST_QUOTED;
}

static bool is_wanted(const inp_filter *filter, inprof_text key, inprof_text value) {
    for (const inprof_tag *tag = filter->tags; tag < filter->tags + filter->tag_count; tag++)
        if (inp_text_equal(tag->key, key) && inp_text_equal(tag->value, value)) return true;
    return false;
}

static bool has_tags(const inp_filter *filter, const inprof_profile *source, uint32_t site) {
    for (const inprof_tag *tag = filter->tags; tag < filter->tags + filter->tag_count; tag++) {
        inp_labels labels = inp_labels_of(source, site);
        if (!is_wanted(filter, tag->key, inp_labels_find(&labels, tag->key))) return false;
    }
    return true;
}

static void say_missing(const inp_filter *filter, const inprof_profile *source,
                        const inprof_tag *tag, inprof_profile *into) {
    inp_groups groups;
    inp_buffer text = {0};
    if (source->totals_only && inp_filter_has_times(filter))
        inp_buffer_printf(&text, "in that range of time, ");
    if (!inp_groups_make(source, tag->key, &groups)) {
        text.failed = true;
    } else if (groups.has_key) {
        inp_buffer_printf(&text, "no sample has %.*s=%.*s; ", quoted_size(tag->key), tag->key.data,
                          quoted_size(tag->value), tag->value.size ? tag->value.data : "");
        inp_list_values(&groups, &text);
    } else {
        inp_buffer_printf(&text, "no sample has the key '%.*s'; ", quoted_size(tag->key),
                          tag->key.size ? tag->key.data : "");
        inp_list_keys(source, &text);
    }
    if (text.failed)
        into->failed = true;
    else
        inp_profile_warn(into, "%s", text.data);
    inp_groups_free(&groups);
    inp_buffer_free(&text);
}

void inp_filter_sites(const inp_filter *filter, const inprof_profile *source, inprof_profile *into,
                      bool *is_kept) {
    bool any = false, all_occur = true;
    for (uint32_t site = 0; site < source->sites.count; site++)
        any |= is_kept[site] = has_tags(filter, source, site);
    if (source->sites.count == 0) return;
    for (const inprof_tag *tag = filter->tags; tag < filter->tags + filter->tag_count; tag++) {
        if (inp_label_occurs(source, *tag)) continue;
        say_missing(filter, source, tag, into);
        all_occur = false;
    }
    if (!any && all_occur)
        inp_profile_warn(into, "each of those tags occurs, but no sample has them together");
    into->selection.matched_nothing |= !any;
}
