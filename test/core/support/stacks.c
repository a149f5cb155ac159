#include "stacks.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t stacks_add(inprof_profile *profile, stacks_entry entry) {
    char id[16];
    snprintf(id, sizeof id, "%d", entry.pid);
    const inp_process process = {.id = made_string(profile, id),
                                 .runtime = made_string(profile, entry.runtime),
                                 .mode = made_string(profile, "cpu"),
                                 .pid = entry.pid,
                                 .start = REC_START,
                                 .end = REC_START + 1000000,
                                 .types = INP_CPU_TYPES};
    const inp_profile_thread thread = {.serial = (uint64_t)entry.thread,
                                       .id = entry.pid + entry.thread,
                                       .process = inp_profile_add_process(profile, &process),
                                       .name = made_string(profile, entry.thread_name)};
    const inp_site site = {inp_profile_add_thread(profile, &thread),
                           *entry.frames ? made_node(profile, entry.frames) : INP_NODE_NATIVE,
                           .tags = made_tags(profile, entry.tags)};
    const inp_weight weight = {{{entry.count, entry.count * INT64_C(10000000)}}, INP_NOT_A_GAP};
    inp_profile_add_event(profile, REC_START, site, &weight);
    return inp_node_at(profile, site.stack)->function;
}

inprof_profile *stacks_profile(const stacks_entry *entries) {
    inprof_profile *profile = inp_profile_new(false);
    for (; entries->frames; entries++)
        stacks_add(profile, *entries);
    assert_true(inp_profile_finish(profile, 0, 0));
    return profile;
}
