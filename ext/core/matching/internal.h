/* The steps of a matching: what each process ran, which files are the same, and which functions of
 * one file are. Context: anywhere but a signal handler. Each step returns false if memory ran out.
 */
#ifndef INP_MATCHING_INTERNAL_H
#define INP_MATCHING_INTERNAL_H

#include "matching/matching.h"
#include "profile/revisions.h"

/* A set of sides has a bit for each side. This is the set of both. */
enum { INP_BOTH_SIDES = 3 };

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

/* Reads the profiles into the matcher, but for each function's `file`, `row` and `is_doubted`. This
 * is the first step, in usage.c. */
bool inp_match_usages(inp_matcher *matcher);

/* Appends the normalized path, which lacks whatever names a release or an installation. */
void inp_match_normalize_path(inprof_text path, inp_buffer *out);

/* Returns whether normalizing found the root of a release or of an installation in the path. */
bool inp_match_has_root(inprof_text normalized_path);

/* Counts the last components that two paths share, and cuts each path down to what precedes
 * them. */
uint32_t inp_match_shared_components(inprof_text *a, inprof_text *b);

/* Returns whether two directories differ as those of two releases do, or as a relative and an
 * absolute path to one file do. */
bool inp_match_are_releases(inprof_text a, inprof_text b);

/* Sets the `file` of each sampled function. This is the second step, in files.c. */
bool inp_match_files(inp_matcher *matcher);

/* Sets the `row` of each sampled function. This is the third step, in revisions.c. */
bool inp_match_revisions(inp_matcher *matcher);

/* A member is a function of one revision of a file. */
typedef struct inp_match_member {
    const inp_match_function *function;
    uint32_t row;     /* This is INP_NO_INDEX until the member has a row. */
    uint32_t partner; /* This is its index in the other revision, or INP_NO_INDEX. */
    bool shares_name; /* Other functions of the file have its name, or may have. */
    bool is_doubted;  /* It may have a partner that could not be determined. */
} inp_match_member;

/* This lists the functions that ran in one revision of a file, in order of line. */
typedef struct inp_match_revision {
    inp_match_member *members;
    uint32_t count;
    bool is_known; /* Its hash is known, so it differs from every other known revision. */
} inp_match_revision;

/* Sets each `partner` in two revisions, or `is_doubted` where that cannot be determined. It is in
 * lines.c. */
bool inp_match_lines(const inp_matcher *matcher, const inp_match_revision revisions[2]);

/* A hunk has the functions of one name between two lines that both revisions have. */
typedef struct inp_match_hunk {
    const inp_match_revision *revisions;
    inp_match_member **members[2]; /* Each revision's functions are in order of line. */
    uint32_t counts[2];
    int64_t above;  /* The line above the hunk has moved by this many lines. */
    int64_t below;  /* The line below the hunk has moved by this many lines. */
    bool is_closed; /* A line below is known. Otherwise `below` equals `above`. */
    bool is_edited; /* Something else shows that the file has changed, or may have. */
} inp_match_hunk;

/* Pairs the hunk's functions where it can. Returns whether their lines all moved alike, so that the
 * rest are known to have no partner. It is in alignment.c. */
bool inp_match_align(const inp_match_hunk *hunk);

/* Returns the order of two numbers, for qsort. */
static inline int inp_match_order(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Returns the name or the path that has that index. */
static inline inprof_text inp_match_text(const inp_matcher *matcher, uint32_t index) {
    return index ? inp_table_key(&matcher->texts, index) : (inprof_text){"", 0};
}

#endif
