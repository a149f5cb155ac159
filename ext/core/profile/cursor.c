/* Hands out a profile's single samples. */
#include <stdlib.h>

#include "base/error.h"
#include "profile/model.h"

struct inprof_cursor {
    const inprof_profile *profile;
    size_t next;
    inprof_sample sample;
    inprof_value values[INP_TYPE_COUNT];
    inprof_tag tags[2 * INP_PROFILE_MOST_TAGS];
    inprof_frame frames[]; /* room for the deepest stack, so that no step can fail */
};

inprof_cursor *inprof_cursor_new(const inprof_profile *profile, inprof_error *error) {
    if (profile->totals_only) {
        inp_fail(error, INPROF_BAD_STATE, "this profile holds totals, and no single samples");
        return NULL;
    }
    inprof_cursor *cursor = calloc(1, sizeof *cursor + profile->deepest * sizeof(inprof_frame));
    if (!cursor) {
        inp_fail_memory(error);
        return NULL;
    }
    cursor->profile = profile;
    cursor->sample =
        (inprof_sample){.frames = cursor->frames, .tags = cursor->tags, .values = cursor->values};
    return cursor;
}

static void fill_frames(inprof_cursor *cursor, uint32_t stack) {
    const inprof_profile *profile = cursor->profile;
    size_t depth = INP_ITEMS(profile->node_facts, inp_node_facts)[stack].depth;
    cursor->sample.stack_id = stack;
    cursor->sample.frame_count = depth;
    while (depth > 0) {
        const inp_node *node = inp_node_at(profile, stack);
        const inp_function *function = inp_function_at(profile, node->function);
        cursor->frames[--depth] =
            (inprof_frame){inp_string_at(profile, function->name),
                           inp_string_at(profile, function->file), node->line};
        stack = node->caller;
    }
}

static const inp_event *next_event(inprof_cursor *cursor) {
    const inprof_profile *profile = cursor->profile;
    while (cursor->next < INP_COUNT(profile->events, inp_event)) {
        const inp_event *event = INP_ITEMS(profile->events, inp_event) + cursor->next++;
        if (!inp_values_are_left_out(profile, &inp_weight_at(profile, event->weight)->values))
            return event;
    }
    return NULL;
}

const inprof_sample *inprof_cursor_next(inprof_cursor *cursor) {
    const inprof_profile *profile = cursor->profile;
    const inp_event *event = next_event(cursor);
    if (!event) return NULL;
    const inp_site *site = inp_site_at(profile, event->site);
    const inp_profile_thread *thread = inp_thread_at(profile, site->thread);

    inprof_sample *sample = &cursor->sample;
    sample->time = event->time * 1000;
    sample->pid = inp_process_at(profile, thread->process)->pid;
    sample->thread_id = thread->id;
    sample->thread_name = inp_string_at(profile, thread->name);
    sample->thread_state = site->state ? inp_state_labels[site->state] : NULL;
    if (site->stack != sample->stack_id) fill_frames(cursor, site->stack);
    const inp_pair *pairs = inp_pairs_at(profile, site->tags, &sample->tag_count);
    for (size_t i = 0; i < sample->tag_count; i++)
        cursor->tags[i] = (inprof_tag){inp_string_at(profile, pairs[i].key),
                                       inp_string_at(profile, pairs[i].value)};
    const inp_values *values = &inp_weight_at(profile, event->weight)->values;
    sample->value_count = 0;
    for (inp_sample_type i = 0; i < INP_TYPE_COUNT; i++)
        if (inp_type_set_has(profile->types, i))
            cursor->values[sample->value_count++] =
                (inprof_value){inp_type_name(profile->types, i), values->of[i]};
    return sample;
}

void inprof_cursor_free(inprof_cursor *cursor) {
    free(cursor);
}
