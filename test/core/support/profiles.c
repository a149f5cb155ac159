#include "profiles.h"

#include <stdio.h>
#include <stdlib.h>

const made_pairs *made_split(const char *text) {
    static struct {
        made_pairs pairs;
        char copy[512];
    } slots[4];
    static size_t next;
    made_pairs *pairs = &slots[next].pairs;
    char *rest = slots[next].copy;
    next = (next + 1) % INP_LENGTH(slots);
    snprintf(rest, sizeof slots->copy, "%s", text ? text : "");
    for (pairs->count = 0; rest && *rest; pairs->count++) {
        char *value = strsep(&rest, ","), *name = strsep(&value, "=");
        pairs->options[pairs->count] = (inprof_option){name, value ? value : "true"};
        pairs->tags[pairs->count] = (inprof_tag){inp_text_of(name), inp_text_of(value)};
    }
    return pairs;
}

uint32_t made_string(inprof_profile *profile, const char *text) {
    return inp_profile_string(profile, inp_text_of(text ? text : ""));
}

static uint32_t take_number(char **rest) {
    return *rest ? (uint32_t)strtoul(strsep(rest, ":"), NULL, 10) : 0;
}

uint32_t made_node(inprof_profile *profile, const char *frames) {
    char *copy = strdup(frames), *rest = copy;
    uint32_t stack = INP_NODE_ROOT;
    for (char *frame; (frame = strsep(&rest, ";"));) {
        inp_function function = {.name = made_string(profile, strsep(&frame, "@"))};
        function.file = made_string(profile, strsep(&frame, ":"));
        function.first_line = take_number(&frame);
        uint32_t index = inp_profile_function(profile, function);
        stack = inp_profile_node(profile, (inp_node){stack, index, take_number(&frame)});
    }
    free(copy);
    return stack;
}

uint32_t made_tags(inprof_profile *profile, const char *text) {
    const made_pairs *given = made_split(text);
    inp_pair pairs[INP_LENGTH(given->options)];
    for (size_t i = 0; i < given->count; i++)
        pairs[i] = (inp_pair){made_string(profile, given->options[i].name),
                              made_string(profile, given->options[i].value)};
    return inp_profile_tag_set(profile, 0, pairs, given->count);
}

inprof_profile *made_profile(int milliseconds, const made_stack *stacks) {
    inprof_profile *profile = inp_profile_new(false);
    const inp_process process = {.id = made_string(profile, "id"),
                                 .mode = made_string(profile, "cpu"),
                                 .pid = 42,
                                 .start = REC_START,
                                 .end = REC_START + milliseconds * INT64_C(1000),
                                 .types = INP_CPU_TYPES};
    const inp_profile_thread thread = {.id = 42,
                                       .process = inp_profile_add_process(profile, &process)};
    const inp_weight weight = {{{1, 10000000}}, INP_NOT_A_GAP};
    for (const made_stack *stack = stacks; stack->frames; stack++) {
        const inp_site site = {inp_profile_add_thread(profile, &thread),
                               made_node(profile, stack->frames),
                               .tags = made_tags(profile, stack->tags)};
        int64_t span = ((stack->to ? stack->to : milliseconds) - stack->from) * INT64_C(1000);
        for (int i = 0; i < stack->count; i++)
            inp_profile_add_event(profile,
                                  REC_START + stack->from * INT64_C(1000) + span * i / stack->count,
                                  site, &weight);
    }
    assert_true(inp_profile_finish(profile, 0, 0));
    return profile;
}

const char *made_stacks(const inprof_profile *profile) {
    enum { MOST = 32, LONGEST = 256 };
    static char result[MOST * LONGEST];
    char lines[MOST][LONGEST] = {0};
    int counts[MOST] = {0};
    size_t used = 0, size = 0;
    inprof_cursor *cursor = inprof_cursor_new(profile, NULL);
    for (const inprof_sample *sample; (sample = inprof_cursor_next(cursor));) {
        char line[LONGEST];
        size_t at = 0;
        for (size_t i = 0; i < sample->frame_count; i++)
            at += (size_t)snprintf(line + at, LONGEST - at, "%s%.*s", i ? ";" : "",
                                   (int)sample->frames[i].name.size, sample->frames[i].name.data);
        for (at = 0; at < used && strcmp(lines[at], line) < 0;)
            at++;
        if (at == used || strcmp(lines[at], line) != 0) {
            memmove(lines + at + 1, lines + at, (used - at) * sizeof *lines);
            memmove(counts + at + 1, counts + at, (used++ - at) * sizeof *counts);
            memcpy(lines[at], line, LONGEST);
            counts[at] = 0;
        }
        counts[at]++;
    }
    inprof_cursor_free(cursor);
    *result = '\0';
    for (size_t i = 0; i < used; i++)
        size += (size_t)snprintf(result + size, sizeof result - size, "%s%s %d", i ? ", " : "",
                                 lines[i], counts[i]);
    return result;
}

inprof_profile *made_filter(const inprof_profile *profile, const char *tags, const char *options) {
    const made_pairs *wanted = made_split(tags), *given = made_split(options);
    inprof_error error;
    inprof_profile *narrowed = inprof_profile_filter(profile, wanted->tags, wanted->count,
                                                     given->options, given->count, &error);
    if (!narrowed) fail_msg("%s", error.message);
    return narrowed;
}

void assert_filter_keeps(const made_stack *stacks, const char *tags, const char *options, int count,
                         const char *warning) {
    inprof_profile *whole = made_profile(1000, stacks), *part = made_filter(whole, tags, options);
    assert_int_equal(part->stats.samples, count);
    assert_int_equal(rec_warning_count(part), warning != NULL);
    if (warning) assert_contains(inprof_profile_warning(part, 0), warning);
    inprof_profile_free(whole);
    inprof_profile_free(part);
}
