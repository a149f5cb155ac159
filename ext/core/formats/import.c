#include "formats/import.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "io/input_limits.h"

static size_t bytes_in_use(const inp_import *import) {
    const inprof_profile *profile = import->profile;
    return inp_table_bytes(&profile->strings) + inp_table_bytes(&profile->functions) +
           inp_table_bytes(&profile->nodes) + profile->node_facts.size +
           inp_table_bytes(&profile->tag_sets) + inp_table_bytes(&import->sites) +
           import->sums.size +
           import->threads.count * (sizeof(inp_process) + sizeof(inp_profile_thread));
}

inp_import inp_import_begin(inprof_profile *profile, const char *name) {
    inp_import import = {.profile = profile,
                         .name = name,
                         .process.is_import = true,
                         .threads.key_size = sizeof(inp_import_thread),
                         .sites.key_size = sizeof(inp_site)};
    import.bytes_before = bytes_in_use(&import);
    return import;
}

void inp_import_free(inp_import *import) {
    inp_table_free(&import->threads);
    inp_table_free(&import->sites);
    inp_buffer_free(&import->sums);
}

uint32_t inp_import_add(inp_import *import, inp_import_thread thread, inp_site site,
                        const inp_values *values) {
    inprof_profile *profile = import->profile;
    if (site.stack == INP_NODE_ROOT) site.stack = inp_profile_marker(profile, INP_NO_STACK_NAME);
    site.thread = inp_table_intern(&import->threads, &thread, sizeof thread, NULL);
    bool added;
    uint32_t index = inp_table_intern(&import->sites, &site, sizeof site, &added);
    if (added) inp_buffer_append(&import->sums, &(inp_values){0}, sizeof(inp_values));
    profile->failed |= site.thread == INP_NO_INDEX || index == INP_NO_INDEX || import->sums.failed;
    if (profile->failed) return 0;
    inp_values_add(INP_ITEMS(import->sums, inp_values) + index, values);
    return index;
}

void inp_import_damage(inp_import *import, const char *unit, uint64_t place, const char *what) {
    if (import->damages++ < INP_MOST_DAMAGE_WARNINGS)
        inp_profile_warn(import->profile, "%s is damaged at %s %" PRIu64 ": %s", import->name, unit,
                         place, what);
}

bool inp_import_check(const inp_import *import, size_t more, inprof_error *error) {
    if (import->profile->failed) return inp_fail_memory(error);
    return bytes_in_use(import) - import->bytes_before + more <= INP_MOST_IMPORT_BYTES ||
           inp_fail(error, INPROF_BAD_FILE,
                    "%s has over %d MiB of distinct names, stacks and tags, which is the limit",
                    import->name, INP_MOST_IMPORT_BYTES / INP_MEBIBYTE);
}

static uint32_t add_process(inp_import *import, int64_t pid) {
    char id[17];
    snprintf(id, sizeof id, "%016" PRIx64, import->identity + (uint64_t)pid * 0x9e3779b97f4a7c15U);
    inp_process process = import->process;
    process.id = inp_profile_string(import->profile, inp_text_of(id));
    process.mode = inp_profile_string(import->profile, inp_text_of(INP_IMPORT_MODE));
    process.pid = pid;
    return inp_profile_add_process(import->profile, &process);
}

static uint32_t add_thread(inp_import *import, uint32_t index) {
    const inp_import_thread *given = INP_ITEMS(import->threads.keys, inp_import_thread) + index;
    inp_profile_thread thread = {.id = given->id,
                                 .name = (uint32_t)given->name,
                                 .process = add_process(import, given->pid),
                                 .other = !given->id && !given->name};
    if (!thread.other) thread.serial = index;
    return inp_profile_add_thread(import->profile, &thread);
}

static void add_events(inp_import *import, const uint32_t *threads) {
    for (uint32_t i = 0; i < import->sites.count; i++) {
        inp_site site = INP_ITEMS(import->sites.keys, inp_site)[i];
        const inp_weight weight = {INP_ITEMS(import->sums, inp_values)[i], INP_NOT_A_GAP};
        if (memcmp(&weight.values, &(inp_values){0}, sizeof weight.values) == 0) continue;
        site.thread = threads[site.thread];
        inp_profile_add_event(import->profile, import->process.start, site, &weight);
    }
}

bool inp_import_commit(inp_import *import, inprof_error *error) {
    inprof_profile *profile = import->profile;
    if (profile->failed) return inp_fail_memory(error);
    if (!inp_profile_admit(profile, import->process.types, import->name, error)) return false;
    if (import->damages > INP_MOST_DAMAGE_WARNINGS)
        inp_profile_warn(profile, "%s is damaged in %" PRIu64 " more places", import->name,
                         import->damages - INP_MOST_DAMAGE_WARNINGS);
    if (import->threads.count == 0) add_process(import, 0);
    inp_buffer threads = {0};
    for (uint32_t i = 0; i < import->threads.count; i++)
        inp_buffer_append(&threads, &(uint32_t){add_thread(import, i)}, sizeof(uint32_t));
    profile->failed |= threads.failed;
    if (!profile->failed && threads.data) add_events(import, INP_ITEMS(threads, uint32_t));
    inp_buffer_free(&threads);
    return !profile->failed || inp_fail_memory(error);
}

void inp_import_align_times(inprof_profile *profile) {
    inp_process *processes = INP_ITEMS(profile->processes, inp_process);
    size_t count = INP_COUNT(profile->processes, inp_process);
    int64_t earliest = 0;
    for (size_t i = 0; i < count; i++)
        if (processes[i].start && (!earliest || processes[i].start < earliest))
            earliest = processes[i].start;
    bool moved = false;
    for (size_t i = 0; earliest && i < count; i++) {
        if (processes[i].start || !processes[i].is_import) continue;
        int64_t end = earliest + processes[i].end;
        processes[i].start = earliest;
        processes[i].end = end < INT64_MAX / 1000 ? end : INT64_MAX / 1000;
        moved = true;
    }
    inp_event *events = INP_ITEMS(profile->events, inp_event);
    for (size_t i = 0; moved && i < INP_COUNT(profile->events, inp_event); i++)
        if (events[i].time == 0) events[i].time = earliest;
}
