/* What a filtered profile remembers of the samples that lacked the filter's tag.
 * analysis/untagged.h works it out. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_UNTAGGED_H
#define INP_PROFILE_UNTAGGED_H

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

#endif
