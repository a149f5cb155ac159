/* What the steps of a matching share. matching.c takes them in order: usage, files and revisions.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_MATCHER_H
#define INP_MATCHING_MATCHER_H

#include "matching/sides.h"
#include "profile/model.h"
#include "profile/revisions.h"

/* This is a function of one side. Names and paths are indexes into the matcher's `texts`. */
typedef struct inp_match_function {
    uint32_t side, name, path, line;
    uint32_t file;       /* All paths that are one file have the same number here. */
    uint32_t row;        /* This is INP_NO_INDEX until the function has a row. */
    uint32_t caller;     /* This is the name of its heaviest caller, or 0. */
    uint32_t callee;     /* This is the name of the callee that has most of its samples, or 0. */
    uint32_t first_call; /* Its calls begin at this index of the matcher's `calls`. */
    uint32_t call_count;
    int64_t samples; /* This count includes the samples of its callees. */
    bool is_sampled;
    bool is_doubted; /* The other side may have it, as a function that was not paired with it. */
} inp_match_function;

/* A usage records that a process ran a function. */
typedef struct inp_match_usage {
    uint32_t process, function;
    inp_revision content; /* This is the revision of the function's file in that process. */
} inp_match_usage;

/* This records the line on which a function called a function of some name. */
typedef struct inp_match_call {
    uint32_t caller, callee_name, line;
} inp_match_call;

/* A matcher holds what the steps share. Set `profiles`, and zero the rest. */
typedef struct inp_matcher {
    const inprof_profile *profiles[INP_SIDES];
    inp_table texts;               /* This interns names and paths. Index 0 is "". */
    inp_match_function *functions; /* The earlier side's come first, and then the later side's. */
    uint32_t function_count;
    inp_buffer usages; /* This is an array of inp_match_usage. */
    inp_buffer calls;  /* This is an array of inp_match_call, sorted by all three fields. */
    /* This has the set of sides of each process. Two values of a tag may share a process. */
    uint8_t *process_sides;
    uint32_t process_count;
    /* This has a bool for each row: whether it has samples of another row's function. */
    inp_buffer mixed_rows;
} inp_matcher;

/* Returns the order of two numbers, for qsort. */
static inline int inp_match_order(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Returns the name or the path that has that index. */
static inline inprof_text inp_match_text(const inp_matcher *matcher, uint32_t index) {
    return index ? inp_table_key(&matcher->texts, index) : (inprof_text){"", 0};
}

#endif
