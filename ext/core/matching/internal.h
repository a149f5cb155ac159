/* The steps of a matching: what each process ran, which files are the same, and which functions of
 * one file are. Context: anywhere but a signal handler. Each step returns false if memory ran out.
 */
#ifndef INP_MATCHING_INTERNAL_H
#define INP_MATCHING_INTERNAL_H

#include "matching/matching.h"
#include "profile/revisions.h"

/* A set of sides has a bit for each, and this has both. */
enum { INP_BOTH_SIDES = 3 };

/* A function of one side. Its name and its path are indexes into the matcher's `texts`. */
typedef struct inp_match_function {
    uint32_t side, name, path, line;
    uint32_t file;           /* the same for all paths that are one file */
    uint32_t row;            /* INP_NO_INDEX until it has one */
    uint32_t caller, callee; /* the names of the heaviest, or 0 */
    uint32_t first_call, call_count;
    int64_t samples; /* with those of its callees */
    bool is_sampled;
    bool is_doubted; /* the other side may have it, as a function that was not paired with it */
} inp_match_function;

/* That a process ran a function. */
typedef struct inp_match_usage {
    uint32_t process, function;
    inp_revision content; /* of the function's file, as that process tells it */
} inp_match_usage;

/* A line on which a function called one of some name. */
typedef struct inp_match_call {
    uint32_t caller, callee_name, line;
} inp_match_call;

/* What the steps share. Set `profiles`, and zero the rest. */
typedef struct inp_matcher {
    const inprof_profile *profiles[INP_SIDES];
    inp_table texts;               /* 0 is "" */
    inp_match_function *functions; /* all of the earlier side's, and then all of the later's */
    uint32_t function_count;
    inp_buffer usages;      /* inp_match_usage */
    inp_buffer calls;       /* inp_match_call, by caller, callee's name and line */
    uint8_t *process_sides; /* two values of a tag may share a process */
    uint32_t process_count;
    inp_buffer mixed_rows; /* a bool for each row: it has samples of another row's function */
} inp_matcher;

/* matching_sightings.c. Fills in all but each function's `file`, `row` and `is_doubted`. */
bool inp_match_usages(inp_matcher *matcher);

/* matching_paths.c. Appends the path without what names a release or an installation. */
void inp_match_normalize_path(inprof_text path, inp_buffer *out);

/* Whether the root of a release or of an installation was found in a plain path. */
bool inp_match_has_root(inprof_text normalized_path);

/* Counts the last parts that two paths share, and cuts each down to what comes before those. */
uint32_t inp_match_shared_components(inprof_text *a, inprof_text *b);

/* Whether two such beginnings differ as those of two releases do, or of two ways to name a file. */
bool inp_match_are_releases(inprof_text a, inprof_text b);

/* matching_files.c. Sets the `file` of each function that was sampled. */
bool inp_match_files(inp_matcher *matcher);

/* matching_revisions.c. Sets the `row` of each function that was sampled. */
bool inp_match_revisions(inp_matcher *matcher);

/* A function of one revision of a file. */
typedef struct inp_match_member {
    const inp_match_function *function;
    uint32_t row;     /* INP_NO_INDEX until it has one */
    uint32_t partner; /* in the other revision, or INP_NO_INDEX */
    bool shares_name; /* others of the file have its name, or may have */
    bool is_doubted;
} inp_match_member;

/* What some processes ran of one text of a file, in order of line. */
typedef struct inp_match_revision {
    inp_match_member *members;
    uint32_t count;
    bool is_known; /* by its content, so that it differs from every other that is */
} inp_match_revision;

/* matching_lines.c. Sets each `partner` in two revisions, and `is_doubted` where none is told. */
bool inp_match_lines(const inp_matcher *matcher, const inp_match_revision revisions[2]);

/* The functions of one name between two lines that both revisions have. */
typedef struct inp_match_hunk {
    const inp_match_revision *revisions;
    inp_match_member **members[2]; /* of each revision, in order of line */
    uint32_t counts[2];
    int64_t above, below; /* how far each of those two lines has moved */
    bool is_closed;       /* otherwise nothing below is known, and `below` is `above` */
    bool is_edited;       /* something else shows that the file has changed, or may have */
} inp_match_hunk;

/* matching_stretch.c. Pairs those that can be told. Returns whether the lines moved as one, so that
 * the others are known to have no partner. */
bool inp_match_align(const inp_match_hunk *hunk);

/* Orders two numbers, for qsort. */
static inline int inp_match_order(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* The name or the path that has that index. */
static inline inprof_text inp_match_text(const inp_matcher *matcher, uint32_t index) {
    return index ? inp_table_key(&matcher->texts, index) : (inprof_text){"", 0};
}

#endif
