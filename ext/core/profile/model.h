/* A profile in memory. Everything is interned, so its size follows what is distinct.
 * Context: anywhere but a signal handler. One thread builds a profile and finishes it; from then
 * on it does not change.
 *
 * Running out of memory sets `failed`, and a function that returns an index then returns 0. */
#ifndef INP_PROFILE_MODEL_H
#define INP_PROFILE_MODEL_H

#include "base/table.h"
#include "inprof/profile.h"
#include "profile/snapshots.h"
#include "profile/stats.h"
#include "profile/untagged.h"
#include "schema/states.h"

/* Of one stack, and of one map in a recording. A sample's tags are two such maps, merged. */
enum { INP_PROFILE_MOST_FRAMES = 128 * 1024, INP_PROFILE_MOST_TAGS = 256 };

/* The file of a Numba function that was compiled without lines. */
#define INP_FILE_OF_LINELESS_KERNEL "<compiled by Numba>"

/* Below, a uint32_t that stands for text is an index into `strings`. */
typedef struct inp_function {
    uint32_t name;
    uint32_t file;
    uint32_t first_line;
    uint32_t module;  /* counts from 1; 0 unless it is native code from a file */
    uint32_t address; /* within that, while it has no name of its own; otherwise 0 */
} inp_function;

typedef struct inp_profile_module {
    uint32_t path, build_id;
    int64_t modified;
} inp_profile_module;

/* A process ran code of a file. See profile/revisions.h for what is kept of that. */
typedef struct inp_file_use_key {
    uint32_t process, file;
} inp_file_use_key;

/* The stack `caller`, which has a lower index, with one more frame at its leaf. */
typedef struct inp_node {
    uint32_t caller;
    uint32_t function;
    uint32_t line;
} inp_node;

/* Every profile begins with these nodes. No sample has the first. */
enum { INP_NODE_ROOT, INP_NODE_NATIVE, INP_NODE_LOST };

typedef struct inp_node_facts {
    uint32_t depth;
    bool truncated;
} inp_node_facts;

typedef struct inp_pair {
    uint32_t key;
    uint32_t value;
} inp_pair;

typedef struct inp_process {
    uint32_t id, parent_id, runtime, mode, timer, error, caveat;
    uint32_t command; /* in `commands` */
    uint32_t tags;    /* in `tag_sets` */
    uint32_t rate;
    int64_t pid, parent_pid;
    int64_t start, end; /* microseconds since the Unix epoch */
    inp_counters counters;
    uint64_t present; /* those of `counters.written` whose blocks have been read */
    inp_type_set columns;
    bool is_import; /* from another format: its events are sums, and have no times of their own */
    bool left_out;  /* it did not live within the range of time that was read */
    bool counted;   /* it did, and under a filter by tags it has a sample */
} inp_process;

typedef struct inp_profile_thread {
    uint64_t serial;
    int64_t id;
    int64_t named_at; /* files come in any order, so the latest name is told by its time */
    uint32_t process;
    uint32_t name;
    bool other; /* stands for the threads that are not known singly */
    bool seen;  /* has a sample or a gap */
} inp_profile_thread;

/* What totals are kept by. */
typedef struct inp_site {
    uint32_t thread;
    uint32_t stack;
    uint32_t tags;
    uint16_t gap;   /* the cause plus one, or 0; inp_profile_add_event sets it */
    uint16_t state; /* an inp_state */
} inp_site;

/* Some of a profile's sites. */
typedef struct inp_site_list {
    const uint32_t *indexes; /* NULL for the first `count` */
    size_t count;
} inp_site_list;

#define INP_NOT_A_GAP (-1)

typedef struct inp_weight {
    inp_values values;
    int64_t cause; /* an inp_cause, or INP_NOT_A_GAP; wide, because a key has no padding */
} inp_weight;

/* One sample or gap. */
typedef struct inp_event {
    int64_t time; /* microseconds since the Unix epoch */
    uint32_t site;
    uint32_t weight;
} inp_event;

/* How a profile was narrowed from a whole one. */
typedef struct inp_selection {
    inp_buffer text; /* the filters, in words; empty if there were none */
    inp_values whole;
    inp_values whole_lost; /* A loss has no tags, so it may belong to any selection. */
    inp_untagged untagged; /* of the whole, if most of that lacks a key that was filtered by */
    inp_sample_type type;  /* to show, if `by_type` */
    bool by_type;
    bool by_tags;
    bool by_code;         /* `only` has said which code is of interest */
    bool matched_nothing; /* the warnings tell why */
} inp_selection;

/* These are sums over all of a profile's events, from which its statistics are made. */
typedef struct inp_event_sums {
    inp_values taken;                 /* These have a stack. */
    inp_values truncated;             /* These have a stack that was deeper than max_depth. */
    inp_values lost[INP_CAUSE_COUNT]; /* These are gaps. */
} inp_event_sums;

struct inprof_profile {
    inp_table strings;     /* 0 is "" */
    inp_table functions;   /* inp_function */
    inp_table modules;     /* inp_profile_module */
    inp_table nodes;       /* inp_node */
    inp_buffer node_facts; /* one for each node */
    inp_table tag_sets;    /* runs of inp_pair, in order of their keys' text; 0 is empty */
    inp_table commands;    /* runs of strings; 0 is empty */
    inp_table process_ids; /* strings, numbered as `processes` */
    inp_buffer processes;
    inp_table thread_keys; /* numbered as `threads` */
    inp_buffer threads;
    inp_table sites;
    inp_buffer totals; /* inp_values for each site */
    inp_table weights;
    inp_buffer events;               /* in order of time once finished; none if `totals_only` */
    inp_buffer warnings;             /* char *, owned */
    inp_buffer timers;               /* the text of stats.timer */
    inp_buffer error;                /* the text of stats.error */
    inp_buffer caveat;               /* the text of stats.caveat */
    inp_buffer sources;              /* inp_pair: a file's name and its text */
    inp_table file_use_keys;         /* inp_file_use_key */
    inp_buffer file_uses;            /* numbered as those keys */
    inp_buffer users;                /* inp_user: see profile/users.h */
    const inp_table *dropped_values; /* of a redaction: see analysis/redaction.h; otherwise NULL */
    inp_selection selection;
    inp_snapshots snapshots;
    inp_event_sums event_sums;
    inp_stats stats;      /* Its samples are those of the type that is shown. */
    inp_type_set columns; /* those that all its processes have; the others hold nothing sound */
    inp_values total;
    int64_t start; /* microseconds since the Unix epoch */
    int64_t began; /* the same, whatever range of time was read */
    uint32_t deepest;
    uint32_t truncated_name;
    size_t most_events; /* unless 0, one more than these makes it `totals_only` */
    bool totals_only;
    bool stacks_only; /* the totals are not kept apart by thread and tags either */
    bool has_imports;
    bool has_mixed_types;
    bool lacks_thread_ids; /* an id of 0 is one that was dropped */
    bool failed;
};

inprof_profile *inp_profile_new(bool totals_only);

/* With the strings, modules, tag sets, processes and threads of `original`, under the same indexes.
 */
inprof_profile *inp_profile_new_like(const inprof_profile *original);

/* Makes way for the samples of the file `name`. Fails, with INPROF_BAD_ARGUMENT, if they measure
 * something else than those so far. */
bool inp_profile_admit(inprof_profile *profile, inp_type_set columns, const char *name,
                       inprof_error *error);

/* Repairs the text. */
uint32_t inp_profile_string(inprof_profile *profile, inprof_text text);
uint32_t inp_profile_function(inprof_profile *profile, inp_function function);
uint32_t inp_profile_add_module(inprof_profile *profile, inp_profile_module module);
uint32_t inp_profile_node(inprof_profile *profile, inp_node node);
/* The stack of one frame that is not code. */
uint32_t inp_profile_marker(inprof_profile *profile, const char *name);
uint32_t inp_profile_command(inprof_profile *profile, const uint32_t *strings, size_t count);

/* The set `base` with `changes` made in order; an empty value removes its key. Neither may have
 * more than INP_PROFILE_MOST_TAGS pairs. */
uint32_t inp_profile_tag_set(inprof_profile *profile, uint32_t base, const inp_pair *changes,
                             size_t count);

/* These merge with what is known of the same process or thread. */
uint32_t inp_profile_add_process(inprof_profile *profile, const inp_process *process);
uint32_t inp_profile_add_thread(inprof_profile *profile, const inp_profile_thread *thread);

void inp_profile_add_event(inprof_profile *profile, int64_t time, inp_site site,
                           const inp_weight *weight);

/* The same, for the part of it that lies from `since` to `until`, if any does. */
void inp_profile_add_event_within(inprof_profile *profile, int64_t time, inp_site site,
                                  const inp_weight *weight, int64_t since, int64_t until);

/* Forgets the sites and their totals, in a profile that keeps no events. */
void inp_profile_clear_sites(inprof_profile *profile);

void inp_profile_warn(inprof_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Orders the events and completes `stats`, for the range of time that was read. An `until` of 0
 * is no limit. False if memory ran out, now or earlier. */
bool inp_profile_finish(inprof_profile *profile, int64_t since, int64_t until);

/* The microseconds between two times during which any process was sampled, so that a pause between
 * runs does not count. Negative if memory ran out. */
int64_t inp_profile_time_covered(const inprof_profile *profile, int64_t from, int64_t to,
                                 bool counted_alone);

/* When the event that ends last does so. 0 if there is none. */
int64_t inp_profile_last_time(const inprof_profile *profile);

/* For a finished profile that has a process, and that no other thread has yet. */
void inp_profile_add_missed(inprof_profile *profile, uint64_t count);

static inline void inp_count_up(uint64_t *count, uint64_t more) {
    *count = (uint64_t)inp_sum((int64_t)*count, (int64_t)more);
}

static inline const inp_type_info *inp_main_type(const inprof_profile *profile) {
    return &inp_type_infos[inp_type_set_main(profile->columns)];
}

static inline inp_sample_type inp_shown_sample_type(const inprof_profile *profile) {
    const inp_selection *selection = &profile->selection;
    return selection->by_type ? selection->type : inp_type_set_main(profile->columns);
}

static inline const inp_type_info *inp_shown_type(const inprof_profile *profile) {
    return &inp_type_infos[inp_shown_sample_type(profile)];
}

/* Returns whether no type was asked for, and the main one is CPU time or its count. */
static inline bool inp_is_plain_cpu(const inprof_profile *profile) {
    return !profile->selection.by_type &&
           inp_type_set_have(INP_CPU_TYPES, inp_type_set_main(profile->columns));
}

/* Returns whether all the amounts are of types that were left out when profiles were merged. */
static inline bool inp_values_are_left_out(const inprof_profile *profile,
                                           const inp_values *values) {
    inp_type_set types = inp_values_types(values);
    return types && !(types & profile->columns);
}

static inline inp_site_list inp_all_sites(const inprof_profile *profile) {
    return (inp_site_list){NULL, profile->sites.count};
}

static inline uint32_t inp_site_in(inp_site_list sites, size_t index) {
    return sites.indexes ? sites.indexes[index] : (uint32_t)index;
}

static inline inprof_text inp_string_at(const inprof_profile *profile, uint32_t index) {
    return inp_table_key(&profile->strings, index);
}

static inline const inp_function *inp_function_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->functions.keys, inp_function) + index;
}

static inline const inp_profile_module *inp_module_at(const inprof_profile *profile,
                                                      uint32_t number) {
    return INP_ITEMS(profile->modules.keys, inp_profile_module) + number - 1;
}

/* Empty unless the function is native code from a file. */
static inline inprof_text inp_module_path_of(const inprof_profile *profile,
                                             const inp_function *function) {
    return inp_string_at(profile,
                         function->module ? inp_module_at(profile, function->module)->path : 0);
}

static inline const inp_node *inp_node_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->nodes.keys, inp_node) + index;
}

static inline const inp_site *inp_site_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->sites.keys, inp_site) + index;
}

static inline const inp_values *inp_total_at(const inprof_profile *profile, uint32_t site) {
    return INP_ITEMS(profile->totals, inp_values) + site;
}

/* Returns whether a view of `type` has a place for the site. In CPU mode every site with a sample
 * or time has one, but a wait or an allocation has none in a view of CPU time. */
static inline bool inp_site_shows(const inprof_profile *profile, uint32_t site,
                                  inp_sample_type type) {
    const int64_t *amounts = inp_total_at(profile, site)->of;
    return amounts[type] > 0 ||
           (inp_type_set_have(INP_CPU_TYPES, type) && !inp_site_at(profile, site)->state &&
            !(profile->columns & INP_WALL_TYPES & ~INP_CPU_TYPES) &&
            (amounts[INP_TYPE_SAMPLES] > 0 || amounts[INP_TYPE_CPU] > 0));
}

static inline const inp_weight *inp_weight_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->weights.keys, inp_weight) + index;
}

/* In microseconds. 0 for an instant. */
static inline int64_t inp_event_length(const inprof_profile *profile, const inp_event *event) {
    return inp_length_of(inp_site_at(profile, event->site)->state,
                         &inp_weight_at(profile, event->weight)->values);
}

static inline const inp_process *inp_process_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->processes, inp_process) + index;
}

static inline const inp_profile_thread *inp_thread_at(const inprof_profile *profile,
                                                      uint32_t index) {
    return INP_ITEMS(profile->threads, inp_profile_thread) + index;
}

static inline const inp_pair *inp_pairs_at(const inprof_profile *profile, uint32_t tag_set,
                                           size_t *count) {
    inprof_text run = inp_table_key(&profile->tag_sets, tag_set);
    *count = run.size / sizeof(inp_pair);
    return (const inp_pair *)(const void *)run.data;
}

static inline const uint32_t *inp_command_at(const inprof_profile *profile, uint32_t command,
                                             size_t *count) {
    inprof_text run = inp_table_key(&profile->commands, command);
    *count = run.size / sizeof(uint32_t);
    return (const uint32_t *)(const void *)run.data;
}

#endif
