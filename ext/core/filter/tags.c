/* Picks sites by their labels: any of the values wanted for one key, none of those ruled out, and
 * every key. */
#include <stdlib.h>

#include "analysis/groups.h"
#include "analysis/untagged.h"
#include "base/text.h"
#include "filter/filter.h"
#include "profile/labels.h"

enum { MOST_QUOTED = 200 };

/* One tag of a filter, as it is meant. */
typedef struct condition {
    inprof_text key, value; /* without the `!` and the `*` */
    bool is_negated, is_prefix;
    bool has_key, is_met; /* by any site */
} condition;

static int quoted_size(inprof_text text) {
    return text.size < MOST_QUOTED ? (int)text.size : MOST_QUOTED;
}

/* Returns whether the recording has a tag of that key and, unless it is NULL, that value. The tag
 * sets outlast a filter and a range of time, so a tag means the same in every part of a profile. */
static bool was_recorded(const inprof_profile *whole, inprof_text key, const inprof_text *value) {
    for (uint32_t set = 0; set < whole->tag_sets.count; set++) {
        size_t count;
        const inp_pair *pairs = inp_pairs_at(whole, set, &count);
        for (size_t i = 0; i < count; i++)
            if (inp_text_equal(inp_string_at(whole, pairs[i].key), key) &&
                (!value || inp_text_equal(inp_string_at(whole, pairs[i].value), *value)))
                return true;
    }
    bool is_of_names = value && inp_text_is(key, "thread_name");
    for (uint32_t i = 0; is_of_names && i < whole->thread_keys.count; i++)
        if (inp_text_equal(inp_string_at(whole, inp_thread_at(whole, i)->name), *value))
            return true;
    return false;
}

/* A key or a value that was recorded with such a mark, as some routes are, stands for itself. */
static condition condition_of(const inprof_profile *whole, inprof_tag tag) {
    condition own = {tag.key, .value = tag.value};
    own.is_negated = inp_text_ends_with(tag.key, "!") && !was_recorded(whole, tag.key, NULL);
    own.key.size -= own.is_negated;
    own.is_prefix = inp_text_ends_with(tag.value, "*") && !was_recorded(whole, own.key, &tag.value);
    own.value.size -= own.is_prefix;
    return own;
}

static bool begins_with(inprof_text text, inprof_text start) {
    return text.size > 0 && text.size >= start.size &&
           inp_text_equal((inprof_text){text.data, start.size}, start);
}

static bool keeps(condition *all, size_t count, const inprof_profile *input, uint32_t site) {
    bool is_kept = true;
    for (condition *own = all; own < all + count; own++) {
        inp_labels labels = inp_labels_of(input, site);
        inprof_text value = inp_labels_find(&labels, own->key);
        bool is_wanted = own->is_negated;
        own->has_key |= value.size > 0;
        for (condition *other = all; other < all + count; other++) {
            if (!inp_text_equal(other->key, own->key) ||
                !(other->is_prefix ? begins_with : inp_text_equal)(value, other->value))
                continue;
            other->is_met = true;
            is_wanted |= !other->is_negated;
            is_kept &= !other->is_negated;
        }
        is_kept &= is_wanted;
    }
    return is_kept;
}

static void warn_missing(const inp_filter *filter, const inprof_profile *input,
                         const condition *own, inprof_profile *into) {
    inp_groups groups;
    inp_buffer text = {0};
    if (input->totals_only && inp_filter_has_times(filter))
        inp_buffer_printf(&text, "in that range of time, ");
    if (!inp_groups_make(input, own->key, &groups)) {
        text.failed = true;
    } else if (groups.has_key) {
        inp_buffer_printf(&text, "no sample has %.*s=%.*s%s; ", quoted_size(own->key),
                          own->key.data, quoted_size(own->value),
                          own->value.size ? own->value.data : "", own->is_prefix ? "*" : "");
        if (own->value.size && memchr(own->value.data, '*', own->value.size))
            inp_buffer_printf(&text, "a * stands for any text only at the end; ");
        inp_list_values(&groups, &text);
    } else {
        inp_buffer_printf(&text, "no sample has the key '%.*s'; ", quoted_size(own->key),
                          own->key.size ? own->key.data : "");
        inp_list_keys(input, own->key, &text);
    }
    if (text.failed)
        into->failed = true;
    else
        inp_profile_warn(into, "%s", text.data);
    inp_groups_free(&groups);
    inp_buffer_free(&text);
}

/* `KEY!=` rules out nothing if every sample has the key, and that is no slip. */
static bool is_ineffective(const condition *own) {
    return !own->has_key || (!own->is_met && (own->value.size || !own->is_negated));
}

static void warn_ineffective(const inp_filter *filter, const inprof_profile *input,
                             const condition *all, bool keeps_any, inprof_profile *into) {
    bool is_explained = keeps_any, rules_out = false;
    for (const condition *own = all; own < all + filter->tag_count; own++) {
        rules_out |= own->is_negated && own->is_met;
        if (!is_ineffective(own)) continue;
        warn_missing(filter, input, own, into);
        is_explained |= own->is_met == own->is_negated;
    }
    if (!is_explained)
        inp_profile_warn(into, rules_out
                                   ? "those tags rule out every sample"
                                   : "each of those tags occurs, but no sample has them together");
}

/* A user who asks for one value may not know that most of its work went untagged. One who asks for
 * any value, or for none, does. */
static void find_untagged(const inp_filter *filter, const inprof_profile *input,
                          const condition *all, inprof_profile *into) {
    inp_selection *selection = &into->selection;
    selection->untagged = input->selection.untagged;
    for (const condition *own = all; own < all + filter->tag_count; own++)
        if (!selection->untagged.key && own->value.size && !own->is_negated)
            into->failed |= !inp_untagged_find(input, own->key, inp_shown_sample_type(into),
                                               &selection->untagged);
}

void inp_filter_sites(const inp_filter *filter, const inprof_profile *whole,
                      const inprof_profile *input, inprof_profile *into, bool *is_kept) {
    condition *all = calloc(filter->tag_count + 1, sizeof *all);
    into->failed |= !all;
    if (!all) return;
    for (size_t i = 0; i < filter->tag_count; i++)
        all[i] = condition_of(whole, filter->tags[i]);
    bool any = false;
    for (uint32_t site = 0; site < input->sites.count; site++)
        any |= is_kept[site] = keeps(all, filter->tag_count, input, site);
    if (input->sites.count) warn_ineffective(filter, input, all, any, into);
    /* To rule out a value of a key that is nowhere would pass the whole off for a part of it. */
    for (const condition *own = all; any && own < all + filter->tag_count; own++)
        any = !own->is_negated || own->has_key || was_recorded(whole, own->key, NULL);
    if (!any) memset(is_kept, false, input->sites.count);
    if (any) find_untagged(filter, input, all, into);
    into->selection.matched_nothing |= input->sites.count && !any;
    free(all);
}
