/* How a process learns that its tree has been stopped. There are three ways: a flag in memory that
 * forked relatives share, the first line of the tree file, and the end of the attach lock.
 * Context: anywhere but a signal handler. */
#ifndef INP_TREE_STOP_SOURCE_H
#define INP_TREE_STOP_SOURCE_H

#include <stdatomic.h>

#include "output/membership.h"
#include "output/output.h"

/* This names the file that tells every process of a tree to stop. */
typedef enum inp_stop_file {
    INP_NO_STOP_FILE, /* The tree has not been created, or only stands by. */
    INP_TREE_FILE,    /* The root process writes the stop into the tree file. */
    INP_ATTACH_LOCK   /* `inprof attach` lets go of its lock. */
} inp_stop_file;

/* A forked child keeps its parent's stop source. A zeroed one never says stop. */
typedef struct inp_stop_source {
    inp_stop_file file;
    atomic_bool *flag; /* Forked relatives share this, and see it first. It may be NULL. */
} inp_stop_source;

/* Maps the flag for the children that this process will fork. Returns false if memory ran out. */
bool inp_stop_source_open(inp_stop_source *source);

/* Unmaps this process's view of the flag. The file still says stop afterwards. */
void inp_stop_source_close(inp_stop_source *source);

/* Tells forked relatives to stop. The others are told when the root process leaves the tree. */
void inp_stop_source_raise(inp_stop_source *source);

/* Returns whether any of the three ways says stop. The other two arguments are the tree's. */
bool inp_stop_source_says_stop(const inp_stop_source *source, const inp_output *output,
                               const inp_membership *membership);

#endif
