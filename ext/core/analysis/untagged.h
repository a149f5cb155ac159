/* Where the samples that lack a tag ran, when they are most of a profile.
 * Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_UNTAGGED_H
#define INP_ANALYSIS_UNTAGGED_H

#include "inprof/profile.h"
#include "schema/sample_types.h"

/* Why a sample lacks the key, as far as its thread tells. Each has another remedy. */
typedef enum inp_untagged_cause {
    INP_UNTAGGED_SPELLING, /* it has a key that is nearly the same */
    INP_UNTAGGED_NATIVE,   /* its thread ran no code of the interpreter */
    INP_UNTAGGED_POOL,     /* a process pool was passing jobs and results between processes */
    INP_UNTAGGED_THREAD,   /* its thread never had the key */
    INP_UNTAGGED_PROCESS,  /* nor had any of its process */
    INP_UNTAGGED_OUTSIDE,  /* its thread is the main one, or has the key at other times */
    INP_UNTAGGED_WAITING,  /* its thread or task was not running */
    INP_UNTAGGED_LOST,
    INP_UNTAGGED_CAUSES
} inp_untagged_cause;

/* So many threads' names, and so many functions, are kept for each cause. */
enum { INP_UNTAGGED_EXAMPLES = 3 };

/* The samples of one cause. Text is an index into the profile's `strings`, which a filter keeps. */
typedef struct inp_untagged_part {
    inp_untagged_cause cause;
    int64_t total;
    uint32_t threads, processes;
    int64_t pid; /* of the heaviest thread */
    uint32_t name_count, function_count;
    uint32_t names[INP_UNTAGGED_EXAMPLES]; /* of the heaviest threads, one for each pool */
    struct inp_untagged_function {
        uint32_t name, file, line;
        int64_t self;
    } functions[INP_UNTAGGED_EXAMPLES];
} inp_untagged_part;

/* It owns nothing, so it may be copied. Zeroed, it says that there is nothing to tell. */
typedef struct inp_untagged {
    uint32_t key, similar_key, runtime;
    inp_sample_type column;
    int64_t total, whole;
    inp_untagged_part parts[INP_UNTAGGED_CAUSES]; /* heaviest first */
} inp_untagged;

/* Leaves `found` zeroed unless some sample has the tag `key`, and over half of the column's total
 * has not. False if memory ran out. */
bool inp_untagged_find(const inprof_profile *profile, inprof_text key, inp_sample_type column,
                       inp_untagged *found);

#endif
