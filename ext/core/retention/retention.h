/* Keeps a tree's files within `max_size`, and looks after those that its processes leave.
 * Context: the drain thread, or a command that creates a tree.
 *
 * No process is in charge, since any may be the last. Each works out its own share from the sizes
 * of the files, and whichever gets the lock on the directory looks after the ended ones. */
#ifndef INP_RETENTION_RETENTION_H
#define INP_RETENTION_RETENTION_H

#include "retention/inventory.h"
#include "retention/leftovers.h"
#include "tree/tree.h"

/* A process keeps this from one round to the next. Set `was_forked`, and zero the rest. */
typedef struct inp_retention_state {
    bool was_forked; /* The process has a parent that looks after its files. */
    inp_inventory inventory;
    inp_leftovers leftovers;
    uint64_t next_round;     /* The next round is due then, on the monotonic clock. */
    uint64_t next_leftovers; /* The leftovers of killed trees are next looked after then. */
    uint64_t share;          /* Unless it is 0, the process's segments may have this many bytes. */
    uint64_t size;           /* The segments had this many bytes when the share was worked out. */
    uint64_t step;           /* The share holds until they have grown by this many bytes. */
} inp_retention_state;

/* This is what a round needs to know of the sampling process that does it. */
typedef struct inp_retention_caller {
    const inp_tree *tree;
    uint64_t id;
    uint64_t size; /* The process's segments have this many bytes. */
    bool owns_output;
    bool has_forked; /* The process has children whose files it looks after. */
    bool is_ending;  /* This is the last call, after which the state holds no memory. */
} inp_retention_caller;

/* Does a whole round, for a process that takes no samples. */
void inp_retention_run(const inp_tree *tree);

/* Does a round if one is due. Returns true if that has put work off, and so wants another soon. */
bool inp_retention_run_if_due(inp_retention_state *state, const inp_retention_caller *caller);

#endif
