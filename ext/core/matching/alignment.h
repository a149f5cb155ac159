/* Pairs functions of one name, such as the lambdas of a function, by their lines and their order.
 * Either revision may lack one that got no sample, and the later may have one that is new.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_ALIGNMENT_H
#define INP_MATCHING_ALIGNMENT_H

#include "matching/matcher.h"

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
 * rest are known to have no partner. */
bool inp_match_align(const inp_match_hunk *hunk);

#endif
