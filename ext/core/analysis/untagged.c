#include "analysis/untagged.h"

#include <stdlib.h>

#include "analysis/groups.h"
#include "analysis/ranking.h"
#include "base/text.h"

/* A function with less than one part in this many is no example of where the time went. */
enum { LEAST_FRACTION = 20 };

typedef struct finder {
    const inprof_profile *profile;
    inp_untagged *found;
    uint32_t *keys;  /* for each tag set: the key or a similar one, if it has either */
    bool *has_code;  /* for each node: its stack has a frame that is not native */
    bool *is_tagged; /* for each thread, and then for each process: it had the key at some time */
    int64_t *totals; /* for each thread, and then for each process */
} finder;

static uint32_t key_in(const inprof_profile *profile, uint32_t tag_set, uint32_t key) {
    size_t count;
    const inp_pair *pairs = inp_pairs_at(profile, tag_set, &count);
    uint32_t similar = 0;
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].key == key) return key;
        if (inp_keys_are_similar(inp_string_at(profile, pairs[i].key), inp_string_at(profile, key)))
            similar = pairs[i].key;
    }
    return similar;
}

/* Two keys that one sample has together are both meant, however alike they are. */
static void find_keys(finder *self, uint32_t key) {
    const inprof_profile *profile = self->profile;
    uint32_t sets = profile->tag_sets.count;
    for (uint32_t i = 0; i < sets; i++)
        self->keys[i] = key_in(profile, i, key);
    for (uint32_t i = 0; i < sets && !self->found->similar_key; i++)
        if (self->keys[i] != key) self->found->similar_key = self->keys[i];
    uint32_t similar = self->found->similar_key;
    for (uint32_t i = 0; i < sets && similar; i++)
        if (self->keys[i] == key && key_in(profile, i, similar) == similar)
            self->found->similar_key = 0;
}

static size_t index_of_process(const finder *self, uint32_t thread) {
    return self->profile->thread_keys.count + inp_thread_at(self->profile, thread)->process;
}

static bool is_in_process_pool(const inprof_profile *profile, uint32_t stack) {
    static const char *const modules[] = {"multiprocessing.", "concurrent.futures.process.",
                                          "loky.", "joblib.externals.loky."};
    const inp_function *leaf = inp_function_at(profile, inp_node_at(profile, stack)->function);
    for (size_t i = 0; i < INP_LENGTH(modules); i++)
        if (inp_text_starts_with(inp_string_at(profile, leaf->name), modules[i])) return true;
    return false;
}

static inp_untagged_cause cause_of(const finder *self, const inp_site *site) {
    const inprof_profile *profile = self->profile;
    const inp_profile_thread *thread = inp_thread_at(profile, site->thread);
    if (site->stack == INP_NODE_LOST) return INP_UNTAGGED_LOST;
    if (self->keys[site->tags] && self->keys[site->tags] == self->found->similar_key)
        return INP_UNTAGGED_SPELLING;
    if (site->state > INP_STATE_RUNNING) return INP_UNTAGGED_WAITING;
    if (is_in_process_pool(profile, site->stack)) return INP_UNTAGGED_POOL;
    if (self->is_tagged[site->thread]) return INP_UNTAGGED_OUTSIDE;
    bool is_main = !thread->other && thread->id == inp_process_at(profile, thread->process)->pid;
    if (!is_main && !self->has_code[site->stack]) return INP_UNTAGGED_NATIVE;
    if (!self->is_tagged[index_of_process(self, site->thread)]) return INP_UNTAGGED_PROCESS;
    return is_main ? INP_UNTAGGED_OUTSIDE : INP_UNTAGGED_THREAD;
}

/* A pool's threads differ in their numbers alone. */
static bool are_of_one_pool(inprof_text a, inprof_text b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.size && a.data[i] >= '0' && a.data[i] <= '9')
            i++;
        while (j < b.size && b.data[j] >= '0' && b.data[j] <= '9')
            j++;
        if (i == a.size || j == b.size) return i == a.size && j == b.size;
        if (a.data[i] != b.data[j]) return false;
    }
}

static void name_threads(const finder *self, inp_untagged_part *part) {
    const inprof_profile *profile = self->profile;
    while (part->name_count < INP_UNTAGGED_EXAMPLES) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < profile->thread_keys.count; i++)
            if (self->totals[i] > self->totals[best]) best = i;
        if (self->totals[best] == 0) return;
        const inp_profile_thread *heaviest = inp_thread_at(profile, best);
        if (!part->pid) part->pid = inp_process_at(profile, heaviest->process)->pid;
        if (heaviest->name && !heaviest->other) part->names[part->name_count++] = heaviest->name;
        self->totals[best] = 0;
        for (uint32_t i = 0; i < profile->thread_keys.count; i++)
            if (are_of_one_pool(inp_string_at(profile, heaviest->name),
                                inp_string_at(profile, inp_thread_at(profile, i)->name)))
                self->totals[i] = 0;
    }
}

static bool describe(const finder *self, inp_ranking *ranking, inp_site_list sites,
                     inp_untagged_part *part) {
    const inprof_profile *profile = self->profile;
    memset(self->totals, 0,
           (profile->thread_keys.count + profile->process_ids.count) * sizeof *self->totals);
    for (size_t i = 0; i < sites.count; i++) {
        uint32_t thread = inp_site_at(profile, sites.indexes[i])->thread;
        int64_t amount = inp_total_at(profile, sites.indexes[i])->of[ranking->type];
        part->total = inp_sum(part->total, amount);
        part->threads += !self->totals[thread] && !inp_thread_at(profile, thread)->other;
        part->processes += !self->totals[index_of_process(self, thread)];
        self->totals[thread] = inp_sum(self->totals[thread], amount);
        self->totals[index_of_process(self, thread)] = 1;
    }
    name_threads(self, part);
    if (!inp_ranking_make(ranking, sites)) return false;
    for (size_t i = 0; i < INP_COUNT(ranking->rows, inp_row) && i < INP_UNTAGGED_EXAMPLES; i++) {
        const inp_row *row = INP_ITEMS(ranking->rows, inp_row) + i;
        const inp_function *code = inp_function_at(profile, row->function);
        if (row->self.value <= part->total / LEAST_FRACTION && i > 0) break;
        if (row->function == inp_node_at(profile, INP_NODE_NATIVE)->function ||
            row->function == inp_node_at(profile, INP_NODE_LOST)->function)
            continue;
        part->functions[part->function_count++] = (struct inp_untagged_function){
            code->name, code->file, code->first_line, row->self.value};
    }
    return true;
}

static int compare_parts(const void *left, const void *right) {
    const inp_untagged_part *a = left, *b = right;
    if (a->total != b->total) return a->total > b->total ? -1 : 1;
    return (a->cause > b->cause) - (a->cause < b->cause);
}

static bool find_parts(finder *self) {
    const inprof_profile *profile = self->profile;
    inp_untagged *found = self->found;
    for (uint32_t i = INP_NODE_NATIVE + 1; i < profile->nodes.count; i++) {
        const inp_node *node = inp_node_at(profile, i);
        const inp_function *code = inp_function_at(profile, node->function);
        self->has_code[i] =
            self->has_code[node->caller] ||
            (!code->module && node->function != inp_node_at(profile, INP_NODE_NATIVE)->function &&
             (code->file || node->caller == INP_NODE_ROOT));
    }
    inp_buffer sites[INP_UNTAGGED_CAUSES] = {0};
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        const inp_site *site = inp_site_at(profile, i);
        if (self->keys[site->tags] != found->key && inp_total_at(profile, i)->of[found->type])
            inp_buffer_append(&sites[cause_of(self, site)], &i, sizeof i);
    }
    inp_ranking ranking = {.profile = profile, .type = found->type};
    bool good = true;
    for (inp_untagged_cause cause = 0; cause < INP_UNTAGGED_CAUSES; cause++) {
        const inp_site_list list = {INP_ITEMS(sites[cause], uint32_t),
                                    INP_COUNT(sites[cause], uint32_t)};
        found->parts[cause].cause = cause;
        good = good && !sites[cause].failed &&
               (!list.count || describe(self, &ranking, list, &found->parts[cause]));
        inp_buffer_free(&sites[cause]);
    }
    inp_ranking_free(&ranking);
    qsort(found->parts, INP_UNTAGGED_CAUSES, sizeof *found->parts, compare_parts);
    return good;
}

static bool is_mostly_untagged(finder *self, uint32_t key) {
    const inprof_profile *profile = self->profile;
    inp_untagged *found = self->found;
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        const inp_site *site = inp_site_at(profile, i);
        if (self->keys[site->tags] != key) {
            found->total = inp_sum(found->total, inp_total_at(profile, i)->of[found->type]);
            continue;
        }
        found->key = key;
        found->runtime =
            inp_process_at(profile, inp_thread_at(profile, site->thread)->process)->runtime;
        self->is_tagged[site->thread] = self->is_tagged[index_of_process(self, site->thread)] =
            true;
    }
    return found->key && found->total > found->whole / 2;
}

bool inp_untagged_find(const inprof_profile *profile, inprof_text key, inp_sample_type type,
                       inp_untagged *found) {
    *found = (inp_untagged){0};
    uint32_t index =
        key.size ? inp_table_find(&profile->strings, key.data, key.size) : INP_NO_INDEX;
    if (index == INP_NO_INDEX) return true;
    size_t count = (size_t)profile->thread_keys.count + profile->process_ids.count + 1;
    inp_untagged own = {.type = type, .whole = profile->total.of[type]};
    finder self = {profile,
                   &own,
                   calloc(profile->tag_sets.count, sizeof *self.keys),
                   calloc(profile->nodes.count, sizeof *self.has_code),
                   calloc(count, sizeof *self.is_tagged),
                   calloc(count, sizeof *self.totals)};
    bool good = self.keys && self.has_code && self.is_tagged && self.totals;
    if (good) find_keys(&self, index);
    if (good && is_mostly_untagged(&self, index) && (good = find_parts(&self))) *found = own;
    free(self.keys);
    free(self.has_code);
    free(self.is_tagged);
    free(self.totals);
    return good;
}
