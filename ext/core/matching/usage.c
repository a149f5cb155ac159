#include "matching/usage.h"

#include <stdlib.h>

#include "matching/name_syntax.h"

/* What is known of one node of a side. */
typedef struct node_state {
    uint32_t process; /* the last that came by, plus one */
    int64_t samples;
} node_state;

/* The samples of a function's heaviest caller and callee so far. */
typedef struct heaviest {
    int64_t caller, callee;
} heaviest;

/* One side, while it is read. */
typedef struct reader {
    inp_matcher *matcher;
    const inprof_profile *profile;
    uint32_t side, first_function, first_process;
    node_state *nodes;
} reader;

static bool add_functions(reader *self) {
    inp_table *texts = &self->matcher->texts;
    for (uint32_t i = 0; i < self->profile->functions.count; i++) {
        const inp_function *code = inp_function_at(self->profile, i);
        inprof_frame frame = {inp_string_at(self->profile, code->name),
                              code->file ? inp_string_at(self->profile, code->file)
                                         : inp_module_path_of(self->profile, code),
                              code->first_line};
        if (!frame.file.size) frame = inp_distinct_name_parse(frame.name);
        inp_match_function *function = &self->matcher->functions[self->first_function + i];
        *function = (inp_match_function){self->side, .line = frame.line, .row = INP_NO_INDEX};
        function->name = inp_table_intern(texts, frame.name.data, frame.name.size, NULL);
        function->path = inp_table_intern(texts, frame.file.data, frame.file.size, NULL);
        if (function->name == INP_NO_INDEX || function->path == INP_NO_INDEX) return false;
    }
    return true;
}

static uint32_t process_of(const inprof_profile *profile, uint32_t site) {
    return inp_thread_at(profile, inp_site_at(profile, site)->thread)->process;
}

static int compare_sites(const void *left, const void *right, void *profile) {
    return inp_match_order(process_of(profile, *(const uint32_t *)left),
                           process_of(profile, *(const uint32_t *)right));
}

/* `seen_in` has for each function the last process that ran it, plus one. */
static void add_site(reader *self, uint32_t site, uint32_t *seen_in) {
    const inprof_profile *profile = self->profile;
    uint32_t process = self->first_process + process_of(profile, site);
    uint32_t at = inp_site_at(profile, site)->stack;
    int64_t samples = inp_total_at(profile, site)->of[inp_type_set_main_count(profile->types)];
    self->matcher->process_sides[process] |= (uint8_t)(1U << self->side);
    self->nodes[at].samples = inp_sum(self->nodes[at].samples, samples ? samples : 1);
    for (; at != INP_NODE_ROOT && self->nodes[at].process != process + 1;
         at = inp_node_at(profile, at)->caller) {
        self->nodes[at].process = process + 1;
        uint32_t function = inp_node_at(profile, at)->function;
        if (seen_in[function] == process + 1) continue;
        seen_in[function] = process + 1;
        const inp_match_usage usage = {
            process, self->first_function + function,
            inp_revision_in_process(profile, process_of(profile, site),
                                    inp_function_at(profile, function)->file)};
        self->matcher->functions[usage.function].is_sampled = true;
        inp_buffer_append(&self->matcher->usages, &usage, sizeof usage);
    }
}

static bool add_sites(reader *self) {
    uint32_t count = self->profile->sites.count;
    uint32_t *sites = calloc(count + 1, sizeof *sites);
    uint32_t *seen_in = calloc(self->profile->functions.count, sizeof *seen_in);
    bool good = sites && seen_in;
    for (uint32_t i = 0; good && i < count; i++)
        sites[i] = i;
    if (good) qsort_r(sites, count, sizeof *sites, compare_sites, (void *)self->profile);
    for (uint32_t i = 0; good && i < count; i++)
        add_site(self, sites[i], seen_in);
    free(sites);
    free(seen_in);
    return good;
}

/* A caller has a lower index than its callees, so each node is complete when its turn comes. */
static bool add_calls(reader *self) {
    const inprof_profile *profile = self->profile;
    inp_match_function *functions = self->matcher->functions + self->first_function;
    heaviest *most = calloc(profile->functions.count, sizeof *most);
    inp_table calls = {.key_size = sizeof(inp_match_call)};
    bool good = most != NULL;
    for (uint32_t i = profile->nodes.count - 1; good && i > 0; i--) {
        const inp_node *node = inp_node_at(profile, i), *above = inp_node_at(profile, node->caller);
        int64_t samples = self->nodes[i].samples;
        inp_match_function *callee = &functions[node->function];
        callee->samples = inp_sum(callee->samples, samples);
        if (!samples || node->caller == INP_NODE_ROOT) continue;
        self->nodes[node->caller].samples = inp_sum(self->nodes[node->caller].samples, samples);
        if (samples > most[node->function].caller) {
            most[node->function].caller = samples;
            callee->caller = functions[above->function].name;
        }
        if (samples > most[above->function].callee) {
            most[above->function].callee = samples;
            functions[above->function].callee = callee->name;
        }
        const inp_match_call call = {self->first_function + above->function, callee->name,
                                     above->line};
        good = !call.line || inp_table_intern(&calls, &call, sizeof call, NULL) != INP_NO_INDEX;
    }
    /* A callee that comes and goes with the luck of sampling says nothing about its caller. */
    for (uint32_t i = 0; good && i < profile->functions.count; i++)
        if (most[i].callee <= functions[i].samples / 2) functions[i].callee = 0;
    if (calls.count) inp_buffer_append(&self->matcher->calls, calls.keys.data, calls.keys.size);
    inp_table_free(&calls);
    free(most);
    return good;
}

static int compare_calls(const void *left, const void *right) {
    const inp_match_call *a = left, *b = right;
    if (a->caller != b->caller) return inp_match_order(a->caller, b->caller);
    if (a->callee_name != b->callee_name) return inp_match_order(a->callee_name, b->callee_name);
    return inp_match_order(a->line, b->line);
}

static void index_calls(inp_matcher *matcher) {
    inp_match_call *calls = INP_ITEMS(matcher->calls, inp_match_call);
    uint32_t count = (uint32_t)INP_COUNT(matcher->calls, inp_match_call);
    if (count) qsort(calls, count, sizeof *calls, compare_calls);
    for (uint32_t i = 0; i < count; i++) {
        inp_match_function *caller = &matcher->functions[calls[i].caller];
        if (caller->call_count++ == 0) caller->first_call = i;
    }
}

/* Two values of a tag come from one profile, and so number its processes alike. */
static bool are_values(const inprof_profile *a, const inprof_profile *b) {
    return b && a->selection.by_tags && b->selection.by_tags && a->began == b->began &&
           !a->has_imports && a->process_ids.count == b->process_ids.count &&
           a->strings.count == b->strings.count;
}

bool inp_match_usages(inp_matcher *matcher) {
    const inprof_profile *before = matcher->profiles[INP_BEFORE],
                         *after = matcher->profiles[INP_AFTER];
    uint32_t first_process = are_values(before, after) ? 0 : before->process_ids.count;
    matcher->function_count = before->functions.count + (after ? after->functions.count : 0);
    matcher->process_count = first_process + (after ? after->process_ids.count : 0);
    matcher->functions = calloc(matcher->function_count, sizeof *matcher->functions);
    matcher->process_sides = calloc(matcher->process_count + 1, 1);
    bool good = matcher->functions && matcher->process_sides &&
                inp_table_intern(&matcher->texts, "", 0, NULL) != INP_NO_INDEX;
    for (uint32_t side = 0; good && side < INP_SIDES && matcher->profiles[side]; side++) {
        reader self = {matcher,
                       matcher->profiles[side],
                       side,
                       side ? before->functions.count : 0,
                       side ? first_process : 0,
                       calloc(matcher->profiles[side]->nodes.count, sizeof(node_state))};
        good = self.nodes && add_functions(&self) && add_sites(&self) && add_calls(&self);
        free(self.nodes);
    }
    good = good && !matcher->usages.failed && !matcher->calls.failed;
    if (good) index_calls(matcher);
    return good;
}
