/* The recordings of processes that sample by themselves. Such a process removes its files when it
 * stops, so they are held open. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_FOLLOWED_H
#define INP_ATTACH_FOLLOWED_H

#include "attach/target.h"
#include "base/table.h"

/* Zeroed, there are none. */
typedef struct inp_followed {
    inp_buffer ids; /* of the processes, each after a space */
    inp_table directories;
    inp_table files;
    inp_table handles; /* for each of the files, a path that outlasts it */
} inp_followed;

/* Call again and again, to keep up with its segments. */
void inp_followed_update(inp_followed *self, const inp_target *target);

/* Appends a `const char *` for each thing to read. They last until the next note. */
void inp_followed_list(const inp_followed *self, inp_buffer *paths);

void inp_followed_free(inp_followed *self);

#endif
