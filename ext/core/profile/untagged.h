/* What a filtered profile remembers of the samples that lacked the filter's tag.
 * analysis/untagged.h works it out. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_UNTAGGED_H
#define INP_PROFILE_UNTAGGED_H

#include "schema/sample_types.h"

/* This is why a sample lacks the key, as far as its thread tells. Each has another remedy. */
typedef enum inp_untagged_cause {
    INP_UNTAGGED_SPELLING, /* It has a key that is nearly the same. */
    INP_UNTAGGED_NATIVE,   /* Its thread ran no code of the interpreter. */
    INP_UNTAGGED_POOL,     /* A process pool was passing jobs and results between processes. */
    INP_UNTAGGED_THREAD,   /* Its thread never had the key. */
    INP_UNTAGGED_PROCESS,  /* No thread of its process ever had the key. */
    INP_UNTAGGED_OUTSIDE,  /* Its thread is the main one, or has the key at other times. */
    INP_UNTAGGED_WAITING,  /* Its thread or task was not running. */
    INP_UNTAGGED_LOST,     /* It was lost, and its tags with it. */
    INP_UNTAGGED_CAUSES
} inp_untagged_cause;

/* This many threads' names, and this many functions, are kept for each cause. */
enum { INP_UNTAGGED_EXAMPLES = 3 };

/* This sums up the samples of one cause. Text is an index into the profile's `strings`, which a
 * filter keeps. */
typedef struct inp_untagged_part {
    inp_untagged_cause cause;
    int64_t total;
    uint32_t threads, processes;
    int64_t pid; /* This is the process of the heaviest thread. */
    uint32_t name_count, function_count;
    uint32_t names[INP_UNTAGGED_EXAMPLES]; /* These name the heaviest threads, one for each pool. */
    struct inp_untagged_function {
        uint32_t name, file, line;
        int64_t self;
    } functions[INP_UNTAGGED_EXAMPLES];
} inp_untagged_part;

/* This sums up the samples that lack a key. It owns nothing, so it may be copied. Zeroed, it says
 * that there is nothing to tell. */
typedef struct inp_untagged {
    uint32_t key, similar_key, runtime;
    inp_sample_type type;
    int64_t total, whole;
    inp_untagged_part parts[INP_UNTAGGED_CAUSES]; /* The heaviest comes first. */
} inp_untagged;

#endif
