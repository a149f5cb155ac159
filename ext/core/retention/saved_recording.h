/* A recording may be needed after its output has been saved, by run blocks that are still open. It
 * is then marked as saved, so that readers pass over it, and it goes with the last hold on it.
 * Of a tree, these functions use only the id, the output and the kind of stop file.
 * Context: anywhere but a signal handler. */
#ifndef INP_RETENTION_SAVED_RECORDING_H
#define INP_RETENTION_SAVED_RECORDING_H

#include "tree/tree.h"

/* This keeps a recording from being removed. Forked children do not get it, and it ends with the
 * process. A zeroed one holds nothing. */
typedef struct inp_hold {
    void *mapping; /* This mapping bears the lock. */
} inp_hold;

/* Returns a hold on the tree's recording, which is zeroed if the system has no locks. */
inp_hold inp_hold_take(const inp_tree *tree);

/* Ends a hold, and zeroes it. inp_saved_recording_remove should follow. */
void inp_hold_release(inp_hold *hold);

/* Returns whether any process has a hold on the tree's recording. */
bool inp_recording_is_held(const inp_tree *tree);

/* Notes that the output has been saved, and that the recording is no part of it any more. */
void inp_saved_recording_mark(const inp_tree *tree);

/* Returns whether the recording has been marked as saved. */
bool inp_recording_is_saved(const inp_tree *tree);

/* Removes the recording if it is marked as saved, its tree has ended, and nobody holds it. */
void inp_saved_recording_remove(const inp_tree *tree);

#endif
