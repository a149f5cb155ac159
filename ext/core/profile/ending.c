#include "profile/ending.h"

#include <math.h>
#include <stdlib.h>

/* Helpers and workers outlast their parent by less than this many microseconds. */
enum { LONGEST_LINGERING = 1000000 };

const char *const inp_ending_names[INP_ENDING_COUNT] = {
    [INP_ENDING_UNKNOWN] = "unknown",   [INP_ENDING_NONE] = "none",   [INP_ENDING_EXIT] = "exit",
    [INP_ENDING_SHUTDOWN] = "shutdown", [INP_ENDING_BLOCK] = "block", [INP_ENDING_STOP] = "stop",
    [INP_ENDING_SIGNAL] = "signal",     [INP_ENDING_TIME] = "time"};

static int compare_starts(const void *left, const void *right) {
    const inp_process *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

/* An ending of a later release says nothing. A run whose start was removed is no whole one. */
static inp_ending ending_of(const inp_process *process) {
    const inp_counters *counters = &process->counters;
    if (!counters->ending || counters->ending >= INP_ENDING_COUNT) return INP_ENDING_UNKNOWN;
    return counters->expired || counters->removed ? INP_ENDING_TIME : (inp_ending)counters->ending;
}

/* The program goes on in what it has exec'd, in a daemon, and in its script's next command. */
static bool succeeds(const inp_process *next, const inp_process *leader, bool has_parent) {
    if (next->end <= leader->end) return false;
    if (!has_parent || next->pid == leader->pid) return true;
    return ending_of(leader) == INP_ENDING_EXIT &&
           next->end - leader->end > leader->end - leader->start + LONGEST_LINGERING;
}

static bool has_parent_in(const inprof_profile *profile, const inp_process *process) {
    return inp_table_find(&profile->process_ids, &process->parent_id, sizeof process->parent_id) !=
           INP_NO_INDEX;
}

/* The commands of one `inprof run` have its id as their parent's. */
static void follow_runs(const inprof_profile *profile, const inp_process *processes, size_t count,
                        inp_runs *runs) {
    const inp_process *first = processes, *leader = processes;
    int64_t end = first->end;
    for (const inp_process *next = processes + 1; next < processes + count; next++) {
        bool has_parent = has_parent_in(profile, next);
        if (!has_parent && next->start >= end && next->end > next->start &&
            (!next->parent_id || next->parent_id != first->parent_id)) {
            runs->count++;
            first = next;
        }
        if (succeeds(next, leader, has_parent)) leader = next;
        if (next->end > end) end = next->end;
    }
    runs->ending = ending_of(leader);
}

/* Each process counts by its work, so that one that only waits for its workers has no say. What it
 * has recorded is the better figure, since its CPU time leaves out its waits for a core. */
static bool find_busy(const inprof_profile *profile, bool counted_alone, inp_runs *runs) {
    double *cpu = calloc(profile->process_ids.count + 1, sizeof *cpu), work = 0, sum = 0;
    if (!cpu) return false;
    for (uint32_t site = 0; site < profile->sites.count; site++)
        cpu[inp_thread_at(profile, inp_site_at(profile, site)->thread)->process] +=
            (double)inp_total_at(profile, site)->of[INP_TYPE_CPU] / 1000;
    for (uint32_t i = 0; i < profile->process_ids.count; i++) {
        const inp_process *process = inp_process_at(profile, i);
        double life = (double)(process->end - process->start);
        if (life <= 0 || (counted_alone ? !process->counted : process->left_out)) continue;
        double share =
            fmin(1, process->counters.busy ? (double)process->counters.busy / 1000 : cpu[i] / life);
        work += share * life;
        sum += share * share * life;
    }
    free(cpu);
    int64_t covered = inp_profile_time_covered(profile, 0, INT64_MAX, counted_alone);
    if (work > 0 && covered > 0) {
        runs->busy = sum / work;
        runs->load = work / (double)covered;
    }
    return covered >= 0;
}

bool inp_runs_of(const inprof_profile *profile, bool counted_alone, inp_runs *runs) {
    *runs = (inp_runs){.count = 1, .busy = -1, .load = -1};
    inp_buffer copy = {0};
    for (uint32_t i = 0; i < profile->process_ids.count; i++) {
        const inp_process *process = inp_process_at(profile, i);
        if (counted_alone ? process->counted : !process->left_out)
            inp_buffer_append(&copy, process, sizeof *process);
    }
    bool good = !copy.failed && find_busy(profile, counted_alone, runs);
    if (good && copy.size) {
        qsort(copy.data, INP_COUNT(copy, inp_process), sizeof(inp_process), compare_starts);
        follow_runs(profile, INP_ITEMS(copy, inp_process), INP_COUNT(copy, inp_process), runs);
    }
    inp_buffer_free(&copy);
    return good;
}

void inp_profile_set_ending(inprof_profile *profile, inp_ending ending) {
    for (size_t i = 0; i < INP_COUNT(profile->processes, inp_process); i++)
        INP_ITEMS(profile->processes, inp_process)[i].counters.ending = ending;
}
