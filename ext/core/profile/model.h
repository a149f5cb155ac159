/* A profile in memory. Everything is interned, so its size follows what is distinct.
 * Context: anywhere but a signal handler. One thread builds a profile and finishes it; from then
 * on it does not change.
 *
 * A uint32_t that stands for text is an index into `strings`. Times are microseconds since the Unix
 * epoch. Running out of memory sets `failed`, and a function that returns an index then returns 0.
 */
#ifndef INP_PROFILE_MODEL_H
#define INP_PROFILE_MODEL_H

#include "base/table.h"
#include "inprof/profile.h"
#include "profile/snapshots.h"
#include "profile/stats.h"
#include "profile/untagged.h"
#include "schema/states.h"

/* A stack has at most this many frames. */
enum { INP_PROFILE_MOST_FRAMES = 128 * 1024 };

/* One map of tags in a recording has at most this many. A sample's tags are two such maps, merged.
 */
enum { INP_PROFILE_MOST_TAGS = 256 };

/* This is the file of a Numba function that was compiled without lines. */
#define INP_FILE_OF_LINELESS_KERNEL "<compiled by Numba>"

/* This is a function, of the interpreter or native. */
typedef struct inp_function {
    uint32_t name;
    uint32_t file;
    uint32_t first_line;
    uint32_t module;  /* It counts from 1, and is 0 unless this is native code from a file. */
    uint32_t address; /* It is the offset in the module of a function without a name, or 0. */
} inp_function;

/* This is a file of native code. */
typedef struct inp_profile_module {
    uint32_t path, build_id;
    int64_t modified; /* The file was last changed then. */
} inp_profile_module;

/* This says that a process ran code of a file. profile/revisions.h keeps more of that. */
typedef struct inp_file_use_key {
    uint32_t process, file;
} inp_file_use_key;

/* This is a stack: the stack `caller`, which has a lower index, with one more frame at its leaf. */
typedef struct inp_node {
    uint32_t caller;
    uint32_t function;
    uint32_t line;
} inp_node;

/* Every profile begins with these nodes. */
enum {
    INP_NODE_ROOT,   /* This is the empty stack, which no sample has. */
    INP_NODE_NATIVE, /* This is `(native thread)`. */
    INP_NODE_LOST    /* This is `(lost)`. */
};

/* This is what is known of a whole stack. */
typedef struct inp_node_facts {
    uint32_t depth;
    bool truncated; /* The stack has the frame `(truncated)`. */
} inp_node_facts;

/* This is a key and its value, as strings. */
typedef struct inp_pair {
    uint32_t key;
    uint32_t value;
} inp_pair;

/* This is one sampled process. */
typedef struct inp_process {
    uint32_t id, parent_id, runtime, mode, timer, error, caveat;
    uint32_t command; /* It is an index into `commands`. */
    uint32_t tags;    /* It is an index into `tag_sets`. */
    uint32_t rate;
    int64_t pid, parent_pid;
    int64_t start, end; /* The process was sampled between these times. */
    inp_counters counters;
    uint64_t present; /* This many of `counters.written` are in blocks that were read. */
    inp_type_set types;
    bool is_import; /* It is from another format, so its events are sums without times. */
    bool left_out;  /* It did not live within the range of time that was read. */
    bool counted;   /* It is not left out, and has a sample if tags were filtered by. */
} inp_process;

/* This is one thread of a process. */
typedef struct inp_profile_thread {
    uint64_t serial; /* It tells the thread from others of its process, whose ids repeat. */
    int64_t id;
    int64_t named_at; /* Files come in any order, so this tells which name is the latest. */
    uint32_t process;
    uint32_t name;
    bool other; /* It stands for the threads that are not known singly. */
    bool seen;  /* It has a sample or a gap. */
} inp_profile_thread;

/* A site is all that tells samples apart but their time. A profile has a total for each. */
typedef struct inp_site {
    uint32_t thread;
    uint32_t stack;
    uint32_t tags;
    uint16_t gap;   /* It is the cause plus one, or 0. inp_profile_add_event sets it. */
    uint16_t state; /* It is an inp_state. */
} inp_site;

/* This lists some of a profile's sites. */
typedef struct inp_site_list {
    const uint32_t *indexes; /* If it is NULL, the list is the first `count` sites. */
    size_t count;
} inp_site_list;

/* This is the cause of a sample that has a stack. */
#define INP_NOT_A_GAP (-1)

/* This is what one event stands for. */
typedef struct inp_weight {
    inp_values values;
    int64_t cause; /* It is an inp_cause or INP_NOT_A_GAP, and wide since keys have no padding. */
} inp_weight;

/* An event is one sample or one gap. */
typedef struct inp_event {
    int64_t time; /* A span begins then. */
    uint32_t site;
    uint32_t weight;
} inp_event;

/* This tells how a profile was narrowed from a whole one. */
typedef struct inp_selection {
    inp_buffer text;       /* It has the filters in words, and is empty if there were none. */
    inp_values whole;      /* This is the total of the whole profile. */
    inp_values whole_lost; /* A loss has no tags, so it may belong to any selection. */
    inp_untagged untagged; /* It tells of the whole, if most of that lacks a filtered key. */
    inp_sample_type type;  /* Views show this type, if `by_type` is set. */
    bool is_of_period;     /* Only the filter's period was read, and it stands for the whole. */
    bool by_type;
    bool by_tags;
    bool by_code;         /* The filter `only` has said which code is of interest. */
    bool matched_nothing; /* The filter kept no sample, and the warnings tell why. */
} inp_selection;

/* These are sums over all of a profile's events, from which its statistics are made. */
typedef struct inp_event_sums {
    inp_values taken;                 /* These have a stack. */
    inp_values truncated;             /* These have a stack that was deeper than max_depth. */
    inp_values lost[INP_CAUSE_COUNT]; /* These are gaps. */
} inp_event_sums;

/* This is a profile. */
struct inprof_profile {
    inp_table strings;     /* String 0 is "". */
    inp_table functions;   /* Each key is an inp_function. */
    inp_table modules;     /* Each key is an inp_profile_module. */
    inp_table nodes;       /* Each key is an inp_node. */
    inp_buffer node_facts; /* It has an inp_node_facts for each node. */
    inp_table tag_sets;    /* Each key is inp_pairs, sorted by their keys' text. Set 0 is empty. */
    inp_table commands;    /* Each key is a run of strings. Command 0 is empty. */
    inp_table process_ids; /* Each key is a string, with the index of its inp_process. */
    inp_buffer processes;
    inp_table thread_keys; /* Each key has the index of its inp_profile_thread. */
    inp_buffer threads;
    inp_table sites;
    inp_buffer totals; /* It has an inp_values for each site. */
    inp_table weights;
    inp_buffer events;   /* These are in order of time once finished. `totals_only` keeps none. */
    inp_buffer warnings; /* Each is a char * that the profile owns. */
    inp_buffer timers;   /* It holds the text of stats.timer. */
    inp_buffer error;    /* It holds the text of stats.error. */
    inp_buffer caveat;   /* It holds the text of stats.caveat. */
    inp_buffer sources;  /* Each is an inp_pair of a file's name and its text. */
    inp_table file_use_keys;         /* Each key is an inp_file_use_key. */
    inp_buffer file_uses;            /* It has an entry for each of those keys. */
    inp_buffer users;                /* Each is an inp_user: see profile/users.h. */
    const inp_table *dropped_values; /* It is NULL unless redacted: see analysis/redaction.h. */
    inp_selection selection;
    inp_snapshots snapshots;
    inp_event_sums event_sums;
    inp_stats stats;    /* Its samples are those of the type that is shown. */
    inp_type_set types; /* All its processes have these types. Amounts of others are unsound. */
    inp_values total;
    int64_t start;           /* The range of time that was read begins then. */
    int64_t began;           /* The first process began then, whatever range was read. */
    uint32_t deepest;        /* The deepest stack has this many frames. */
    uint32_t truncated_name; /* This is the string `(truncated)`. */
    size_t most_events;      /* Unless it is 0, one more event than this makes it `totals_only`. */
    bool totals_only;        /* The profile keeps no single events. */
    bool stacks_only;        /* The totals are not kept apart by thread and tags either. */
    bool has_imports;
    bool has_mixed_types;  /* It has been warned that merging left types out. */
    bool lacks_thread_ids; /* A thread id of 0 is one that was dropped. */
    bool failed;
};

/* Returns an empty profile, or NULL if memory ran out. */
inprof_profile *inp_profile_new(bool totals_only);

/* Returns a profile without samples that has the strings, modules, tag sets, processes and threads
 * of `original`, under the same indexes. Returns NULL if memory ran out. */
inprof_profile *inp_profile_new_like(const inprof_profile *original);

/* Narrows the profile's types to those that it shares with the file `name`. Fails, with
 * INPROF_BAD_ARGUMENT, if they share none. */
bool inp_profile_admit(inprof_profile *profile, inp_type_set types, const char *name,
                       inprof_error *error);

/* Returns the index of a text, which is repaired if it is not UTF-8. */
uint32_t inp_profile_string(inprof_profile *profile, inprof_text text);

/* Returns the index of a function, and adds it if it is new. */
uint32_t inp_profile_function(inprof_profile *profile, inp_function function);

/* Returns the number of a module, from 1, and adds it if it is new. */
uint32_t inp_profile_add_module(inprof_profile *profile, inp_profile_module module);

/* Returns the index of a stack, and adds it if it is new. */
uint32_t inp_profile_node(inprof_profile *profile, inp_node node);

/* Returns a stack of one frame that is not code, such as `(lost)`. */
uint32_t inp_profile_marker(inprof_profile *profile, const char *name);

/* Returns the index of a command line, and adds it if it is new. */
uint32_t inp_profile_command(inprof_profile *profile, const uint32_t *strings, size_t count);

/* Returns the tag set `base` with `changes` made in order. An empty value removes its key. Neither
 * may have more than INP_PROFILE_MOST_TAGS pairs. */
uint32_t inp_profile_tag_set(inprof_profile *profile, uint32_t base, const inp_pair *changes,
                             size_t count);

/* Returns the index of a process, which is merged with what is known of the same one. */
uint32_t inp_profile_add_process(inprof_profile *profile, const inp_process *process);

/* Returns the index of a thread, which is merged with what is known of the same one. */
uint32_t inp_profile_add_thread(inprof_profile *profile, const inp_profile_thread *thread);

/* Adds a sample or a gap. */
void inp_profile_add_event(inprof_profile *profile, int64_t time, inp_site site,
                           const inp_weight *weight);

/* Adds the part of an event that lies from `since` to `until`, if any does. */
void inp_profile_add_event_within(inprof_profile *profile, int64_t time, inp_site site,
                                  const inp_weight *weight, int64_t since, int64_t until);

/* Forgets the sites and their totals, in a profile that keeps no events. */
void inp_profile_clear_sites(inprof_profile *profile);

/* Adds a warning for the user. */
void inp_profile_warn(inprof_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Orders the events and completes `stats`, for the range of time that was read. An `until` of 0 is
 * no limit. Returns false if memory ran out, now or earlier. */
bool inp_profile_finish(inprof_profile *profile, int64_t since, int64_t until);

/* Returns the microseconds between two times during which any process was sampled, so that a pause
 * between runs does not count. The result is negative if memory ran out. */
int64_t inp_profile_time_covered(const inprof_profile *profile, int64_t from, int64_t to,
                                 bool counted_alone);

/* Returns the time at which the last event ends, or 0 if there is none. */
int64_t inp_profile_last_time(const inprof_profile *profile);

/* Counts processes that could not be sampled. The profile must be finished and have a process, and
 * no other thread may have it yet. */
void inp_profile_add_missed(inprof_profile *profile, uint64_t count);

/* Returns the row of the profile's main type. */
static inline const inp_type_info *inp_main_type(const inprof_profile *profile) {
    return &inp_type_infos[inp_type_set_main(profile->types)];
}

/* Returns the type that views show: the one that was asked for, or else the main one. */
static inline inp_sample_type inp_shown_sample_type(const inprof_profile *profile) {
    const inp_selection *selection = &profile->selection;
    return selection->by_type ? selection->type : inp_type_set_main(profile->types);
}

/* Returns the row of the type that views show. */
static inline const inp_type_info *inp_shown_type(const inprof_profile *profile) {
    return &inp_type_infos[inp_shown_sample_type(profile)];
}

/* Returns whether no type was asked for, and the main one is CPU time or its count. */
static inline bool inp_is_plain_cpu(const inprof_profile *profile) {
    return !profile->selection.by_type &&
           inp_type_set_has(INP_CPU_TYPES, inp_type_set_main(profile->types));
}

/* Returns whether all the amounts are of types that were left out when profiles were merged. */
static inline bool inp_values_are_left_out(const inprof_profile *profile,
                                           const inp_values *values) {
    inp_type_set types = inp_values_types(values);
    return types && !(types & profile->types);
}

/* Returns a list of all the profile's sites. */
static inline inp_site_list inp_all_sites(const inprof_profile *profile) {
    return (inp_site_list){NULL, profile->sites.count};
}

/* Returns the site at a position in a list. */
static inline uint32_t inp_site_in(inp_site_list sites, size_t index) {
    return sites.indexes ? sites.indexes[index] : (uint32_t)index;
}

/* Returns the text of a string. It moves when a string is added. */
static inline inprof_text inp_string_at(const inprof_profile *profile, uint32_t index) {
    return inp_table_key(&profile->strings, index);
}

/* Returns the function of that index. */
static inline const inp_function *inp_function_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->functions.keys, inp_function) + index;
}

/* Returns the module of that number, which counts from 1. */
static inline const inp_profile_module *inp_module_at(const inprof_profile *profile,
                                                      uint32_t number) {
    return INP_ITEMS(profile->modules.keys, inp_profile_module) + number - 1;
}

/* Returns the path of a function's module. It is empty unless the function is native code from a
 * file. */
static inline inprof_text inp_module_path_of(const inprof_profile *profile,
                                             const inp_function *function) {
    return inp_string_at(profile,
                         function->module ? inp_module_at(profile, function->module)->path : 0);
}

/* Returns the stack of that index. */
static inline const inp_node *inp_node_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->nodes.keys, inp_node) + index;
}

/* Returns the site of that index. */
static inline const inp_site *inp_site_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->sites.keys, inp_site) + index;
}

/* Returns a site's total. */
static inline const inp_values *inp_total_at(const inprof_profile *profile, uint32_t site) {
    return INP_ITEMS(profile->totals, inp_values) + site;
}

/* Returns whether a view of `type` has a place for the site. In CPU mode every site with a sample
 * or time has one, but a wait or an allocation has none in a view of CPU time. */
static inline bool inp_site_shows(const inprof_profile *profile, uint32_t site,
                                  inp_sample_type type) {
    const int64_t *amounts = inp_total_at(profile, site)->of;
    return amounts[type] > 0 ||
           (inp_type_set_has(INP_CPU_TYPES, type) && !inp_site_at(profile, site)->state &&
            !(profile->types & INP_WALL_TYPES & ~INP_CPU_TYPES) &&
            (amounts[INP_TYPE_SAMPLES] > 0 || amounts[INP_TYPE_CPU] > 0));
}

/* Returns the weight of that index. */
static inline const inp_weight *inp_weight_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->weights.keys, inp_weight) + index;
}

/* Returns the microseconds that an event lasts, or 0 for an instant. */
static inline int64_t inp_event_length(const inprof_profile *profile, const inp_event *event) {
    return inp_length_of(inp_site_at(profile, event->site)->state,
                         &inp_weight_at(profile, event->weight)->values);
}

/* Returns the process of that index. */
static inline const inp_process *inp_process_at(const inprof_profile *profile, uint32_t index) {
    return INP_ITEMS(profile->processes, inp_process) + index;
}

/* Returns the thread of that index. */
static inline const inp_profile_thread *inp_thread_at(const inprof_profile *profile,
                                                      uint32_t index) {
    return INP_ITEMS(profile->threads, inp_profile_thread) + index;
}

/* Returns the pairs of a tag set, and sets `count`. */
static inline const inp_pair *inp_pairs_at(const inprof_profile *profile, uint32_t tag_set,
                                           size_t *count) {
    inprof_text run = inp_table_key(&profile->tag_sets, tag_set);
    *count = run.size / sizeof(inp_pair);
    return (const inp_pair *)(const void *)run.data;
}

/* Returns the strings of a command line, and sets `count`. */
static inline const uint32_t *inp_command_at(const inprof_profile *profile, uint32_t command,
                                             size_t *count) {
    inprof_text run = inp_table_key(&profile->commands, command);
    *count = run.size / sizeof(uint32_t);
    return (const uint32_t *)(const void *)run.data;
}

#endif
