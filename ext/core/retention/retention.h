/* Keeps a tree's files within `max_size`, and looks after those that its processes leave.
 * Context: the drain thread, or a command that founds a tree.
 *
 * No process is in charge, since any may be the last. Each works out its own share from the sizes
 * of the files, and whichever gets the lock on the directory looks after the ended ones. */
#ifndef INP_RETENTION_RETENTION_H
#define INP_RETENTION_RETENTION_H

#include "retention/inventory.h"
#include "retention/leftovers.h"
#include "tree/tree.h"

struct inp_session;

/* What a process keeps from one round to the next. Set `was_forked`, and zero the rest. */
typedef struct inp_retention_state {
    bool was_forked; /* Its parent is there to look after its files. */
    inp_inventory inventory;
    inp_leftovers leftovers;
    uint64_t next_round, next_leftovers; /* They are on the monotonic clock. */
    uint64_t share;                      /* Its own segments may have so many bytes. */
    uint64_t step;                       /* That holds until they have grown by so many */
    uint64_t size;                       /* from this size. */
} inp_retention_state;

/* Does a whole round, for a process that takes no samples. */
void inp_retention(const inp_tree *tree);

/* Does a round in a pass, if one is due. After the last, the state holds no memory. */
void inp_retention_if_due(struct inp_session *session, bool is_last);

#endif
