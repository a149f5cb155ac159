/* What a process does about its tree and the output when its own sampling has ended. The output is
 * completed by whichever process ends last. Context: anywhere but a signal handler. */
#ifndef INP_SESSION_COMPLETION_H
#define INP_SESSION_COMPLETION_H

#include "output/output_file.h"
#include "push/counters.h"
#include "tree/tree.h"
#include "tree/unsampled.h"

/* These are the ways in which a process leaves its tree. */
typedef enum inp_way_out {
    INP_LEAVES_BY_STOP, /* If the process owns the output, the whole tree stops. */
    INP_LEAVES_BY_EXIT, /* The rest of the tree goes on. */
    INP_LEAVES_ABRUPTLY /* The process leaves what work it can to a later one, as a daemon's parent
                           does. */
} inp_way_out;

/* This is one process's leaving. The caller fills in the first four fields, and zeroes the rest. */
typedef struct inp_departure {
    inp_tree *tree;
    inp_way_out way;
    bool owns_output;
    uint64_t patience; /* The process waits this long for the rest of its tree, in nanoseconds. */

    bool has_survivors; /* The tree goes on without the process. */
    bool is_done;       /* The output is in other hands. */
    bool is_last;       /* Every tree that recorded in the directory has ended. */
    bool is_held;       /* A run block still needs the parts, and removes them when it ends. */
    int parts_lock;     /* This descriptor holds the parts lock, or is -1. */
    inp_unsampled unsampled;
    inp_push_counters push_counters; /* These are the uploader's last counts. */
} inp_departure;

/* Ends the process's membership. The last of a tree also ends the tree, and its pushing.
 * inp_complete or inp_complete_with must follow. */
void inp_depart(inp_departure *self);

/* Returns what the departure adds to the output file. */
inp_final_facts inp_departure_facts(const inp_departure *self);

/* A saver writes the file from the whole directory. It returns whether the parts may go. */
typedef bool inp_saver(void *context);

/* The last process of all calls `save` and removes the parts. An owner that others outlive calls it
 * too, so that the file is there when it has ended. Returns whether the output is complete. */
bool inp_complete_with(inp_departure *self, inp_saver *save, void *context);

/* Does as inp_complete_with, for a process that has sampled. Unless `profile` is NULL, it gets what
 * the process with the id `root` and its descendants have recorded. */
bool inp_complete(inp_departure *self, uint64_t root, inprof_profile **profile,
                  inprof_error *error);

/* Completes a file that the last process could not write, for a caller that outlasts the tree.
 * Returns false if a process is still at it. */
bool inp_complete_if_deserted(inp_tree *tree);

/* Returns whether there is a file to write, and no process above this one that will do so later. */
bool inp_may_be_last(const inp_tree *tree, bool owns_output);

/* Writes the file and keeps the parts, unless that would take long. The caller stays a member. */
void inp_save_so_far(inp_tree *tree);

/* Undoes the creation of a tree that could not begin to sample. */
void inp_abandon(inp_tree *tree);

#endif
