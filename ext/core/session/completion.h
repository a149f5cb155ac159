/* What a process does about its tree and the output when its own sampling has ended. The output is
 * completed by whichever process ends last. Context: anywhere but a signal handler. */
#ifndef INP_SESSION_COMPLETION_H
#define INP_SESSION_COMPLETION_H

#include "output/output_file.h"
#include "push/counters.h"
#include "tree/tree.h"

/* How a process leaves. */
typedef enum inp_way_out {
    INP_LEAVES_BY_STOP, /* If it owns the output, the whole tree stops. */
    INP_LEAVES_BY_EXIT,
    INP_LEAVES_ABRUPTLY /* It does no work that a later process will do, as suits a daemon's parent.
                         */
} inp_way_out;

/* The caller fills in the first four fields, and inp_depart the rest. */
typedef struct inp_departure {
    inp_tree *tree;
    inp_way_out way;
    bool owns_output;
    uint64_t patience; /* It waits so many nanoseconds for the rest of its tree to end. */

    bool has_survivors; /* Its tree goes on without it. */
    bool is_done;       /* The output is in other hands. */
    bool is_last;       /* No process of any tree records in the directory any more. */
    int gate;
    inp_missed missed;
    inp_push_counters tally;
} inp_departure;

/* Ends the process's membership. The last of a tree also ends the tree, and its pushing. One of the
 * next two must follow. */
void inp_depart(inp_departure *self);

/* Returns what the departure adds to the output file. */
inp_final_facts inp_departure_facts(const inp_departure *self);

/* Reads the whole directory and writes the file. It returns whether the parts may go. */
typedef bool inp_saver(void *context);

/* The last process of all calls `save` and removes the parts. An owner that others outlive calls it
 * too, so that the file is there when it has ended. Returns whether the output is complete. */
bool inp_complete_with(inp_departure *self, inp_saver *save, void *context);

/* Does that for a process that has sampled. Unless `profile` is NULL, it gets what the process with
 * the id `root` and its descendants have recorded. */
bool inp_complete(inp_departure *self, uint64_t root, inprof_profile **profile,
                  inprof_error *error);

/* For one that outlasts the tree: completes a file that the last process could not write. Returns
 * false if a process is still at it. */
bool inp_complete_if_deserted(inp_tree *tree);

/* Whether there is a file to write, and no process above this one that will do so later. */
bool inp_may_be_last(const inp_tree *tree, bool owns_output);

/* Writes the file and keeps the parts, unless that would take long. The caller stays a member. */
void inp_save_so_far(inp_tree *tree);

/* Undoes the founding of a tree that could not begin to sample. */
void inp_abandon(inp_tree *tree);

#endif
