/* The recordings of processes that sample by themselves. Such a process removes its files when it
 * stops, so they are held open. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_READINGS_H
#define INP_ATTACH_READINGS_H

#include "attach/target.h"
#include "base/table.h"

/* Zeroed, there are none. */
typedef struct inp_readings {
    inp_buffer ids; /* of the processes, each after a space */
    inp_table directories;
    inp_table files;
    inp_table handles; /* for each of the files, a path that outlasts it */
} inp_readings;

/* Call again and again, to keep up with its segments. */
void inp_readings_note(inp_readings *self, const inp_target *target);

/* Appends a `const char *` for each thing to read. They last until the next note. */
void inp_readings_list(const inp_readings *self, inp_buffer *paths);

void inp_readings_free(inp_readings *self);

#endif
