#include "profile/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

typedef struct thread_key {
    uint64_t serial;
    uint32_t process;
    uint32_t other;
} thread_key;

static uint32_t intern(inprof_profile *profile, inp_table *table, const void *key, size_t size,
                       bool *added) {
    if (added) *added = false;
    if (profile->failed) return 0;
    uint32_t index = inp_table_intern(table, key, size, added);
    if (index != INP_NO_INDEX) return index;
    profile->failed = true;
    return 0;
}

static void append(inprof_profile *profile, inp_buffer *buffer, const void *item, size_t size) {
    if (!inp_buffer_append(buffer, item, size)) profile->failed = true;
}

uint32_t inp_profile_marker(inprof_profile *profile, const char *name) {
    inp_function function = {.name = inp_profile_string(profile, inp_text_of(name))};
    return inp_profile_node(profile,
                            (inp_node){.function = inp_profile_function(profile, function)});
}

inprof_profile *inp_profile_new(bool totals_only) {
    inprof_profile *profile = calloc(1, sizeof *profile);
    if (!profile) return NULL;
    profile->totals_only = totals_only;
    profile->functions.key_size = sizeof(inp_function);
    profile->modules.key_size = sizeof(inp_profile_module);
    profile->file_use_keys.key_size = sizeof(inp_file_use_key);
    profile->nodes.key_size = sizeof(inp_node);
    profile->process_ids.key_size = sizeof(uint32_t);
    profile->thread_keys.key_size = sizeof(thread_key);
    profile->sites.key_size = sizeof(inp_site);
    profile->weights.key_size = sizeof(inp_weight);

    intern(profile, &profile->strings, "", 0, NULL);
    intern(profile, &profile->tag_sets, "", 0, NULL);
    intern(profile, &profile->commands, "", 0, NULL);
    profile->truncated_name = inp_profile_string(profile, inp_text_of("(truncated)"));
    const inp_node root = {.function = INP_NO_INDEX};
    intern(profile, &profile->nodes, &root, sizeof root, NULL);
    append(profile, &profile->node_facts, &(inp_node_facts){0}, sizeof(inp_node_facts));
    inp_profile_marker(profile, "(native thread)");
    inp_profile_marker(profile, "(lost)");
    if (!profile->failed) return profile;
    inprof_profile_free(profile);
    return NULL;
}

inprof_profile *inp_profile_new_like(const inprof_profile *original) {
    inprof_profile *profile = inp_profile_new(original->totals_only);
    if (!profile) return NULL;
    profile->types = original->types;
    profile->snapshots.types = original->snapshots.types;
    profile->began = original->began;
    append(profile, &profile->processes, original->processes.data, original->processes.size);
    append(profile, &profile->threads, original->threads.data, original->threads.size);
    append(profile, &profile->sources, original->sources.data, original->sources.size);
    append(profile, &profile->file_uses, original->file_uses.data, original->file_uses.size);
    append(profile, &profile->users, original->users.data, original->users.size);
    if (profile->failed || !inp_table_copy(&profile->strings, &original->strings) ||
        !inp_table_copy(&profile->modules, &original->modules) ||
        !inp_table_copy(&profile->file_use_keys, &original->file_use_keys) ||
        !inp_table_copy(&profile->tag_sets, &original->tag_sets) ||
        !inp_table_copy(&profile->commands, &original->commands) ||
        !inp_table_copy(&profile->process_ids, &original->process_ids) ||
        !inp_table_copy(&profile->thread_keys, &original->thread_keys)) {
        inprof_profile_free(profile);
        return NULL;
    }
    inp_process *processes = INP_ITEMS(profile->processes, inp_process);
    for (size_t i = 0; i < INP_COUNT(profile->processes, inp_process); i++)
        processes[i].counted = false;
    return profile;
}

/* Appends the title of the main type among those of each count, as "wall time and allocations". */
static void put_main_titles(inp_type_set types, inp_buffer *out) {
    while (types) {
        inp_sample_type main = inp_type_set_main(types);
        inp_buffer_printf(out, "%s%s", out->size ? " and " : "", inp_type_infos[main].title);
        types &= ~inp_type_set_counted_by(types, inp_counter_of(main));
    }
}

/* Warns, once, if the profile's types lack one of the main ones of `types`. */
static void warn_of_dropped_types(inprof_profile *profile, inp_type_set types, const char *name) {
    inp_buffer had = {0}, kept = {0};
    put_main_titles(types, &had);
    put_main_titles(profile->types, &kept);
    profile->failed |= had.failed || kept.failed;
    if (!profile->failed && !profile->has_mixed_types && strcmp(had.data, kept.data) != 0) {
        profile->has_mixed_types = true;
        inp_profile_warn(profile, "%.600s and the profiles before it share only their %s", name,
                         kept.data);
    }
    inp_buffer_free(&had);
    inp_buffer_free(&kept);
}

bool inp_profile_admit(inprof_profile *profile, inp_type_set types, const char *name,
                       inprof_error *error) {
    inp_type_set known = profile->types;
    inp_type_set shared = known && known != types ? inp_type_set_shared(known, types) : types;
    if (!shared)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "cannot merge %.600s, which measures %s, with profiles that measure %s",
                        name, inp_type_infos[inp_type_set_main(types)].title,
                        inp_main_type(profile)->title);
    profile->types = shared;
    if (known && known != types) warn_of_dropped_types(profile, known | types, name);
    return true;
}

void inprof_profile_free(inprof_profile *profile) {
    if (!profile) return;
    for (size_t i = 0; i < INP_COUNT(profile->warnings, char *); i++)
        free(INP_ITEMS(profile->warnings, char *)[i]);
    inp_table *tables[] = {&profile->strings,     &profile->functions,    &profile->nodes,
                           &profile->tag_sets,    &profile->commands,     &profile->process_ids,
                           &profile->thread_keys, &profile->sites,        &profile->weights,
                           &profile->modules,     &profile->file_use_keys};
    for (size_t i = 0; i < INP_LENGTH(tables); i++)
        inp_table_free(tables[i]);
    inp_buffer *buffers[] = {&profile->node_facts,     &profile->processes, &profile->threads,
                             &profile->totals,         &profile->events,    &profile->warnings,
                             &profile->timers,         &profile->error,     &profile->sources,
                             &profile->selection.text, &profile->caveat,    &profile->users,
                             &profile->file_uses};
    for (size_t i = 0; i < INP_LENGTH(buffers); i++)
        inp_buffer_free(buffers[i]);
    inp_snapshots_free(&profile->snapshots);
    free(profile);
}

size_t inprof_profile_size(const inprof_profile *profile) {
    return inp_table_bytes(&profile->strings) + inp_table_bytes(&profile->nodes) +
           inp_table_bytes(&profile->tag_sets) + inp_table_bytes(&profile->sites) +
           profile->totals.capacity + profile->events.capacity;
}

uint32_t inp_profile_string(inprof_profile *profile, inprof_text text) {
    if (inp_text_is_valid(text))
        return intern(profile, &profile->strings, text.data, text.size, NULL);
    inp_buffer repaired = {0};
    if (!inp_buffer_append_repaired(&repaired, text)) profile->failed = true;
    uint32_t index = intern(profile, &profile->strings, repaired.data, repaired.size, NULL);
    inp_buffer_free(&repaired);
    return index;
}

uint32_t inp_profile_function(inprof_profile *profile, inp_function function) {
    return intern(profile, &profile->functions, &function, sizeof function, NULL);
}

uint32_t inp_profile_add_module(inprof_profile *profile, inp_profile_module module) {
    uint32_t index = intern(profile, &profile->modules, &module, sizeof module, NULL);
    return profile->failed ? 0 : index + 1;
}

uint32_t inp_profile_node(inprof_profile *profile, inp_node node) {
    bool added;
    uint32_t index = intern(profile, &profile->nodes, &node, sizeof node, &added);
    if (!added) return index;
    inp_node_facts facts = INP_ITEMS(profile->node_facts, inp_node_facts)[node.caller];
    facts.depth++;
    facts.truncated |= inp_function_at(profile, node.function)->name == profile->truncated_name;
    if (facts.depth > profile->deepest) profile->deepest = facts.depth;
    append(profile, &profile->node_facts, &facts, sizeof facts);
    return index;
}

uint32_t inp_profile_command(inprof_profile *profile, const uint32_t *strings, size_t count) {
    return intern(profile, &profile->commands, strings, count * sizeof *strings, NULL);
}

uint32_t inp_profile_tag_set(inprof_profile *profile, uint32_t base, const inp_pair *changes,
                             size_t count) {
    inp_pair pairs[2 * INP_PROFILE_MOST_TAGS];
    size_t used;
    const inp_pair *inherited = inp_pairs_at(profile, base, &used);
    memcpy(pairs, inherited, used * sizeof *pairs);
    for (const inp_pair *change = changes; change < changes + count; change++) {
        inprof_text key = inp_string_at(profile, change->key);
        size_t at = 0;
        while (at < used && inp_text_compare(inp_string_at(profile, pairs[at].key), key) < 0)
            at++;
        if (at < used && pairs[at].key == change->key)
            memmove(pairs + at, pairs + at + 1, (--used - at) * sizeof *pairs);
        if (change->value == 0) continue;
        memmove(pairs + at + 1, pairs + at, (used++ - at) * sizeof *pairs);
        pairs[at] = *change;
    }
    return intern(profile, &profile->tag_sets, pairs, used * sizeof *pairs, NULL);
}

static void keep_larger(uint64_t *kept, uint64_t other) {
    if (other > *kept) *kept = other;
}

uint32_t inp_profile_add_process(inprof_profile *profile, const inp_process *process) {
    bool added;
    uint32_t index =
        intern(profile, &profile->process_ids, &process->id, sizeof process->id, &added);
    if (added) append(profile, &profile->processes, process, sizeof *process);
    if (profile->failed) return 0;
    inp_process *known = INP_ITEMS(profile->processes, inp_process) + index;
    profile->snapshots.types |= inp_type_set_snapshots(process->types);
    if (process->start < known->start) known->start = process->start;
    if (process->end > known->end) known->end = process->end;
    if (!known->error) known->error = process->error;
    keep_larger(&known->counters.overhead, process->counters.overhead);
    keep_larger(&known->counters.tags_dropped, process->counters.tags_dropped);
    keep_larger(&known->counters.tags_cut, process->counters.tags_cut);
    keep_larger(&known->counters.throttled, process->counters.throttled);
    keep_larger(&known->counters.expired, process->counters.expired);
    keep_larger(&known->counters.missed, process->counters.missed);
    keep_larger(&known->counters.removed, process->counters.removed);
    keep_larger(&known->counters.removed_until, process->counters.removed_until);
    keep_larger(&known->counters.written, process->counters.written);
    keep_larger(&known->counters.ending, process->counters.ending);
    keep_larger(&known->counters.busy, process->counters.busy);
    if (!added) inp_count_up(&known->present, process->present);
    return index;
}

uint32_t inp_profile_add_thread(inprof_profile *profile, const inp_profile_thread *thread) {
    const thread_key key = {thread->serial, thread->process, thread->other};
    bool added;
    uint32_t index = intern(profile, &profile->thread_keys, &key, sizeof key, &added);
    if (added) append(profile, &profile->threads, thread, sizeof *thread);
    if (profile->failed) return 0;
    inp_profile_thread *known = INP_ITEMS(profile->threads, inp_profile_thread) + index;
    if (thread->name && (thread->named_at >= known->named_at || !known->name)) {
        known->named_at = thread->named_at;
        known->name = thread->name;
        known->id = thread->id;
    }
    return index;
}

static void count_event(inprof_profile *profile, inp_site site, const inp_weight *weight) {
    inp_event_sums *sums = &profile->event_sums;
    const inp_values *values = &weight->values;
    INP_ITEMS(profile->threads, inp_profile_thread)[site.thread].seen = true;
    if (weight->cause != INP_NOT_A_GAP) {
        inp_values_add(&sums->lost[weight->cause], values);
        return;
    }
    inp_values_add(&sums->taken, values);
    inp_count_up(&profile->stats.sampled_time, (uint64_t)values->of[INP_TYPE_CPU]);
    if (inp_state_lasts(site.state))
        inp_count_up(&profile->stats.sampled_time, (uint64_t)values->of[INP_TYPE_WALL]);
    if (INP_ITEMS(profile->node_facts, inp_node_facts)[site.stack].truncated)
        inp_values_add(&sums->truncated, values);
}

void inp_profile_add_event(inprof_profile *profile, int64_t time, inp_site site,
                           const inp_weight *weight) {
    bool added;
    inp_event event = {.time = time};
    if (profile->failed) return;
    count_event(profile, site, weight);
    uint32_t process = inp_thread_at(profile, site.thread)->process;
    site.gap = (uint16_t)(weight->cause + 1);
    if (profile->stacks_only) site.thread = site.tags = 0;
    event.site = intern(profile, &profile->sites, &site, sizeof site, &added);
    if (added) append(profile, &profile->totals, &(inp_values){0}, sizeof(inp_values));
    if (profile->failed) return;
    const inp_addend addend = {process, event.site, time, &weight->values, site.gap != 0};
    profile->failed = !inp_snapshots_add(&profile->snapshots, addend,
                                         INP_ITEMS(profile->totals, inp_values), &profile->total);
    if (profile->most_events && INP_COUNT(profile->events, inp_event) == profile->most_events) {
        inp_buffer_free(&profile->events);
        profile->totals_only = true;
    }
    if (profile->totals_only) return;
    event.weight = intern(profile, &profile->weights, weight, sizeof *weight, NULL);
    append(profile, &profile->events, &event, sizeof event);
}

void inp_profile_clear_sites(inprof_profile *profile) {
    inp_table_clear(&profile->sites);
    inp_buffer_clear(&profile->totals);
    inp_snapshots_free(&profile->snapshots);
}

/* Rounded from the span's start, so that the parts in adjoining ranges add up to the whole. */
static int64_t share_of(int64_t samples, int64_t elapsed, int64_t length) {
    double share = (double)elapsed / (double)length * (double)samples + 0.5;
    return share < (double)samples ? (int64_t)share : samples;
}

void inp_profile_add_event_within(inprof_profile *profile, int64_t time, inp_site site,
                                  const inp_weight *weight, int64_t since, int64_t until) {
    int64_t length = inp_length_of(site.state, &weight->values);
    int64_t start = time > since ? time : since, end = inp_sum(time, length);
    if (end > until) end = until + 1; /* the range has the whole of its last microsecond */
    if (start > until || end < start || (end == start && length > 0)) return;
    inp_weight part = *weight;
    if (end - start < length) {
        int64_t *samples = &part.values.of[INP_TYPE_SAMPLES];
        *samples =
            share_of(*samples, end - time, length) - share_of(*samples, start - time, length);
        part.values.of[inp_state_type(site.state)] = (end - start) * 1000;
    }
    inp_profile_add_event(profile, start, site, &part);
}

void inp_profile_warn(inprof_profile *profile, const char *format, ...) {
    inprof_error cleaned;
    char raw[sizeof cleaned.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    inp_fail(&cleaned, INPROF_BAD_FILE, "%s", raw);
    char *message = strdup(cleaned.message);
    if (message && inp_buffer_append(&profile->warnings, (const void *)&message, sizeof message))
        return;
    free(message);
    profile->failed = true;
}

const char *inprof_profile_warning(const inprof_profile *profile, size_t index) {
    if (index >= INP_COUNT(profile->warnings, char *)) return NULL;
    return INP_ITEMS(profile->warnings, char *)[index];
}
