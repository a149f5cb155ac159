/* The processes that descend from the root process of a tree and are older than its `start`.
 * Nothing tells them to sample, unless they are a pool's and get a job. So their CPU clocks are
 * read, and the interpreters that work unsampled are counted as unsampled. Another program, such as
 * git or a database, is not, since it would not be sampled if it were younger either. Context:
 * anywhere but a signal handler; one thread at a time. */
#ifndef INP_TREE_OLDER_CHILDREN_H
#define INP_TREE_OLDER_CHILDREN_H

#include "base/buffer.h"
#include "tree/tree.h"

/* These are the older children. A zeroed one has none. Times are on the monotonic clock. */
typedef struct inp_older_children {
    inp_buffer all;     /* This has what is known of each. */
    uint64_t began;     /* They were listed then. */
    uint64_t next_poll; /* Their clocks are next read then. */
} inp_older_children;

/* Lists them, and notes the CPU time that each has used so far. */
void inp_older_children_find(inp_older_children *self);

/* Reads their clocks if that is due, since a clock goes with its process. Returns the time by which
 * it is to be called again, which is never if there are none. */
uint64_t inp_older_children_poll(inp_older_children *self);

/* Gives each that has worked unsampled a line in the tree file, unless it has one. */
void inp_older_children_note_unsampled(inp_older_children *self, const inp_tree *tree);

/* Frees the list, and leaves it empty. */
void inp_older_children_free(inp_older_children *self);

#endif
