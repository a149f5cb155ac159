/* The processes that have segments in a directory.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_PUSH_CENSUS_H
#define INP_PUSH_CENSUS_H

#include <sys/types.h>

#include "push/tail.h"

typedef struct inp_followed {
    uint64_t id, parent;
    pid_t pid;
    uint32_t oldest; /* segment */
    inp_tail tail;
    bool is_listed, knows_parent, is_member;

    /* The follower's own. */
    bool is_claimed, has_ended, is_complete;
    uint32_t entry; /* in the ledger */
    int64_t mark;
    uint64_t size; /* of its files, once it has ended and all of it is taken */
} inp_followed;

/* Set `directory` and `family`, and zero the rest. */
typedef struct inp_census {
    const char *directory;
    uint64_t family; /* the id of the process whose descendants are the members; 0 for all */
    inp_table ids;
    inp_buffer
        processes; /* inp_followed, numbered as those, in the order in which they were found */
} inp_census;

/* Adds those that are new, and drops those that have no files any more. False, with errno set, if
 * the directory cannot be read. */
bool inp_census_update(inp_census *census);

/* Bytes. With `removes`, the files go. */
uint64_t inp_census_measure(const inp_followed *process, bool removes);

void inp_census_free(inp_census *census);

#define INP_EACH_MEMBER(census, process)                                                           \
    for (size_t at_ = 0; at_ < INP_COUNT((census).processes, inp_followed); at_++)                 \
        if (((process) = INP_ITEMS((census).processes, inp_followed) + at_)->is_member)

#endif
