/* The figures that are known only when every file has been read. */
#include <stdlib.h>

#include "profile/model.h"

static int compare_events(const void *left, const void *right) {
    const inp_event *a = left, *b = right;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    if (a->site != b->site) return a->site < b->site ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static bool are_in_order(const inp_buffer *events) {
    const inp_event *list = INP_ITEMS(*events, inp_event);
    for (size_t i = 1; i < INP_COUNT(*events, inp_event); i++)
        if (compare_events(&list[i - 1], &list[i]) > 0) return false;
    return true;
}

static int64_t clip(int64_t time, int64_t since, int64_t until) {
    if (time > until) time = until;
    return time < since ? since : time;
}

/* A file that was moved away is no loss if it was read too, or if it ended before `since`. The
 * counters are left as an export must hold them, whose blocks have no counts. */
static void settle_removed(inp_process *process, int64_t since) {
    inp_counters *counters = &process->counters;
    uint64_t explained = counters->expired + process->present;
    uint64_t absent = counters->written > explained ? counters->written - explained : 0;
    if (absent < counters->removed) counters->removed = absent;
    if ((int64_t)counters->removed_until < since) counters->removed = 0;
    if (counters->removed == 0) counters->removed_until = 0;
    counters->written = counters->removed ? counters->expired + counters->removed : 0;
    process->present = 0;
}

/* Clipping each process makes a saved slice read back with the slice's duration. */
static void clip_processes(inprof_profile *profile, int64_t since, int64_t until) {
    inp_process *processes = INP_ITEMS(profile->processes, inp_process);
    size_t count = INP_COUNT(profile->processes, inp_process);
    for (uint32_t i = 0; i < INP_COUNT(profile->threads, inp_profile_thread); i++) {
        const inp_profile_thread *thread = inp_thread_at(profile, i);
        if (thread->seen) processes[thread->process].counted = true;
        if (thread->seen && !thread->other) profile->stats.threads++;
    }
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        inp_process *process = &processes[i];
        if (process->start && (!profile->began || process->start < profile->began))
            profile->began = process->start;
        process->left_out |= !process->counted && (process->start > until || process->end < since);
        process->counted |= !process->left_out && !profile->selection.by_tags;
        any |= process->counted;
        settle_removed(process, since);
        if (process->end > until) process->counters.ending = INP_ENDING_TIME;
        process->start = clip(process->start, since, until);
        process->end = clip(process->end, since, until);
    }
    /* An idle process writes no blocks, yet a slice of it has a timer and a rate. */
    if (any || count == 0) return;
    processes[0].counted = true;
    processes[0].left_out = false;
}

static void note_timer(inprof_profile *profile, inp_table *timers, uint32_t timer) {
    bool added = false;
    if (timer && inp_table_intern(timers, &timer, sizeof timer, &added) == INP_NO_INDEX)
        profile->failed = true;
    if (!added) return;
    inprof_text name = inp_string_at(profile, timer);
    inp_buffer_printf(&profile->timers, "%s%.*s", profile->timers.size ? "," : "", (int)name.size,
                      name.data);
}

static void keep_first(const inprof_profile *profile, uint32_t string, inp_buffer *kept) {
    inprof_text text = inp_string_at(profile, string);
    if (string && !kept->data) inp_buffer_printf(kept, "%.*s", (int)text.size, text.data);
}

/* The statistics are what they would be if the shown type's mode had been alone. */
static void count_samples(inprof_profile *profile) {
    inp_stats *stats = &profile->stats;
    const inp_event_sums *sums = &profile->event_sums;
    inp_sample_type shown = inp_shown_sample_type(profile), count = inp_counter_of(shown);
    inp_type_set types = inp_type_set_counted_by(profile->types, count);
    const inp_values *taken = inp_type_infos[count].is_snapshot ? &profile->total : &sums->taken;
    stats->samples = (uint64_t)taken->of[count];
    stats->truncated = (uint64_t)sums->truncated.of[count];
    for (inp_cause cause = 0; cause < INP_CAUSE_COUNT; cause++)
        stats->lost[cause] = (uint64_t)sums->lost[cause].of[count];
    if (!inp_type_set_has(types, INP_TYPE_CPU)) stats->sampled_time = 0;
    if (inp_type_set_has(profile->types, INP_TYPE_CPU))
        stats->cpu = (uint64_t)profile->total.of[INP_TYPE_CPU];
    if (inp_type_set_has(profile->types, INP_TYPE_WALL))
        stats->wall = (uint64_t)profile->total.of[INP_TYPE_WALL];
    stats->mode = inp_mode_set_name(inp_type_set_modes(profile->types));
}

static void sum_processes(inprof_profile *profile) {
    inp_stats *stats = &profile->stats;
    inp_table timers = {0};
    int64_t end = 0;
    size_t lived = 0;
    for (uint32_t i = 0; i < profile->process_ids.count; i++) {
        const inp_process *process = inp_process_at(profile, i);
        if (process->left_out) continue;
        if (lived++ == 0 || process->start < profile->start) profile->start = process->start;
        if (process->end > end) end = process->end;
        profile->has_imports |= process->is_import;
        if (!process->counted) continue;
        stats->processes++;
        if (process->rate > stats->requested_rate) stats->requested_rate = process->rate;
        inp_count_up(&stats->counters.overhead, process->counters.overhead);
        inp_count_up(&stats->counters.tags_dropped, process->counters.tags_dropped);
        inp_count_up(&stats->counters.tags_cut, process->counters.tags_cut);
        inp_count_up(&stats->counters.throttled, process->counters.throttled);
        inp_count_up(&stats->counters.expired, process->counters.expired);
        inp_count_up(&stats->counters.removed, process->counters.removed);
        inp_count_up(&stats->counters.missed, process->counters.missed);
        note_timer(profile, &timers, process->timer);
        keep_first(profile, process->error, &profile->error);
        keep_first(profile, process->caveat, &profile->caveat);
    }
    inp_table_free(&timers);
    stats->duration = end > profile->start ? (uint64_t)(end - profile->start) * 1000 : 0;
    stats->timer = profile->timers.data;
    stats->error = profile->error.data;
    stats->caveat = profile->caveat.data;
}

bool inp_profile_finish(inprof_profile *profile, int64_t since, int64_t until) {
    if (profile->failed) return false;
    if (!are_in_order(&profile->events))
        qsort(profile->events.data, INP_COUNT(profile->events, inp_event), sizeof(inp_event),
              compare_events);
    clip_processes(profile, since, until ? until : INT64_MAX);
    sum_processes(profile);
    if (!profile->types) profile->types = INP_CPU_TYPES;
    profile->selection.by_type &= inp_type_set_has(profile->types, profile->selection.type);
    count_samples(profile);
    return !profile->failed && !profile->timers.failed && !profile->error.failed &&
           !profile->caveat.failed;
}

static int compare_starts(const void *left, const void *right) {
    const inp_process *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

int64_t inp_profile_time_covered(const inprof_profile *profile, int64_t from, int64_t to,
                                 bool counted_alone) {
    inp_buffer copy = {0};
    if (!inp_buffer_append(&copy, profile->processes.data, profile->processes.size)) return -1;
    inp_process *processes = INP_ITEMS(copy, inp_process);
    size_t count = INP_COUNT(copy, inp_process);
    qsort(processes, count, sizeof *processes, compare_starts);
    int64_t covered = 0;
    for (const inp_process *process = processes; process < processes + count; process++) {
        if (counted_alone ? !process->counted : process->left_out) continue;
        int64_t start = clip(process->start, from, to), end = clip(process->end, from, to);
        if (end <= start) continue;
        covered += end - start;
        from = end;
    }
    inp_buffer_free(&copy);
    return covered;
}

int64_t inp_profile_last_time(const inprof_profile *profile) {
    int64_t last = 0;
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++) {
        const inp_event *event = INP_ITEMS(profile->events, inp_event) + i;
        int64_t end = inp_sum(event->time, inp_event_length(profile, event));
        if (end > last) last = end;
    }
    return last;
}

void inprof_profile_stats(const inprof_profile *profile, inprof_stat_visitor *visit,
                          void *context) {
    inp_stats_visit(&profile->stats, visit, context);
}

void inp_profile_add_missed(inprof_profile *profile, uint64_t count) {
    inp_count_up(&INP_ITEMS(profile->processes, inp_process)->counters.missed, count);
    inp_count_up(&profile->stats.counters.missed, count);
}
