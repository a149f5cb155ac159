#include "profile/labels.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum { PID, THREAD_ID, THREAD_NAME, RESERVED_COUNT };
static const char *const reserved_keys[RESERVED_COUNT] = {"pid", "thread_id", "thread_name"};

/* The sampler refuses these keys, but anyone can write a recording. */
static bool is_allowed(inprof_text key) {
    for (size_t i = 0; i < RESERVED_COUNT; i++)
        if (inp_text_is(key, reserved_keys[i])) return false;
    return key.size > 0;
}

static inprof_text reserved_value(inp_labels *labels, size_t which) {
    const inprof_profile *profile = labels->profile;
    const inp_profile_thread *thread = inp_thread_at(profile, labels->site->thread);
    if (which == THREAD_NAME) return inp_string_at(profile, thread->name);
    int64_t number = which == PID ? inp_process_at(profile, thread->process)->pid : thread->id;
    snprintf(labels->digits, sizeof labels->digits, "%" PRId64, number);
    return inp_text_of(labels->digits);
}

bool inp_labels_next(inp_labels *labels, inprof_tag *label) {
    size_t count;
    const inp_pair *pairs = inp_pairs_at(labels->profile, labels->site->tags, &count);
    while (labels->next < count) {
        const inp_pair *pair = &pairs[labels->next++];
        *label = (inprof_tag){inp_string_at(labels->profile, pair->key),
                              inp_string_at(labels->profile, pair->value)};
        if (is_allowed(label->key)) return true;
    }
    while (labels->next < count + RESERVED_COUNT) {
        size_t which = labels->next++ - count;
        *label = (inprof_tag){inp_text_of(reserved_keys[which]), reserved_value(labels, which)};
        if (label->value.size) return true;
    }
    return false;
}
