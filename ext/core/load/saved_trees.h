/* Tells which files in a directory are of trees whose output has been saved there already. Such a
 * tree samples on only for run blocks that have other outputs.
 * Context: anywhere but a signal handler. */
#ifndef INP_LOAD_SAVED_TREES_H
#define INP_LOAD_SAVED_TREES_H

#include "profile/model.h"

/* Returns the id of the tree that a file of this name marks as saved, or 0. */
uint64_t inp_saved_tree_of(const char *name);

/* Returns whether a sampler of one of the `trees`, a buffer of ids, has written the file. The file
 * is opened as an input of the profile. */
bool inp_saved_trees_have_file(const inp_buffer *trees, inprof_profile *profile, const char *path);

#endif
