/* Follows the recordings of processes that sample by themselves. Such a process removes its files
 * when it stops, so they are held open. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_FOLLOWED_H
#define INP_ATTACH_FOLLOWED_H

#include "attach/target.h"
#include "base/table.h"

/* This is a set of followed recordings. A zeroed set is empty. */
typedef struct inp_followed {
    inp_buffer ids;        /* This has the processes' ids, each after a space. */
    inp_table directories; /* The recordings lie in these directories. */
    inp_table files;       /* These are the paths of the segments that are held open. */
    inp_table handles;     /* This has a path in /proc/self/fd for each of the `files`. */
} inp_followed;

/* Adds the target's recording, and opens its new segments. Call it repeatedly. */
void inp_followed_update(inp_followed *self, const inp_target *target);

/* Appends a `const char *` for each path to load. The paths last until the next update. */
void inp_followed_list(const inp_followed *self, inp_buffer *paths);

/* Closes the files, and frees the set's memory. */
void inp_followed_free(inp_followed *self);

#endif
