/* What all the processes of one profile share. Forked ones share a page of memory too. Those that
 * come through exec have only the tree file: its first line tells them when to stop, and it has a
 * line for each that could not sample. Context: anywhere but a signal handler. */
#ifndef INP_TREE_TREE_H
#define INP_TREE_TREE_H

#include "files/directory_rights.h"
#include "inprof/runtime.h"
#include "options/options.h"
#include "output/membership.h"
#include "output/output.h"
#include "tree/origin.h"
#include "tree/stop_source.h"

/* This describes a tree to one of its processes. Only the last two fields change. While a session
 * samples, they are its drain thread's. */
typedef struct inp_tree {
    uint64_t id;            /* This is the id of the root process, which called start. */
    pid_t root_pid;         /* This is the root process's pid. */
    uint64_t pid_namespace; /* That pid has its meaning in this namespace. */
    inp_options options;
    inp_output output;
    inp_timer_plan plan;
    const inprof_runtime *runtime;
    const char *caveat; /* This static text says what the mode cannot tell here, or is NULL. */
    /* This is how the program came by the tree. A fork keeps it, so it is never INP_FORKED. */
    inp_process_origin origin;
    inp_stop_source stop_source;
    bool pushes; /* The tree has an uploader. */

    inp_membership membership;
    inp_directory_rights rights; /* These are the output directory's, as last seen. */
} inp_tree;

/* Returns whether the tree has a tree file, as all do but attached ones and those that stand by. */
static inline bool inp_tree_has_file(const inp_tree *tree) {
    return tree->stop_source.file == INP_TREE_FILE;
}

/* Makes the tree file, and the directory of parts unless it shares one. The caller is then the
 * first member. */
bool inp_tree_create(inp_tree *tree, inprof_error *error);

/* Makes a process that has come through exec a member. Returns false if the sampling has been
 * stopped. */
bool inp_tree_join(inp_tree *tree);

/* Returns the path of the tree file. */
inp_path inp_tree_file_path(const inp_tree *tree);

/* Makes the directory and the tree file again if they have been removed, unless that was by a stop.
 * Returns whether the directory is there to record in. It logs nothing. */
bool inp_tree_restore(inp_tree *tree);

/* Returns whether the process that called start has stopped the whole tree. */
bool inp_tree_has_stopped(const inp_tree *tree);

/* Returns whether children that come through exec are to be told where to record. */
static inline bool inp_tree_follows_exec(const inp_tree *tree) {
    return inp_tree_has_file(tree) && (tree->origin == INP_EXECED || !tree->runtime ||
                                       (tree->runtime->follows_exec && tree->options.subprocesses));
}

/* Keeps the tree file from looking stale to whatever clears out old files. */
void inp_tree_refresh(const inp_tree *tree);

#endif
