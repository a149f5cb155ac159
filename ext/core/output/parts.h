/* The directory of inprof's own in which an output's parts lie until they become a file. All trees
 * that sample to one file at the same time share one. Context: anywhere but a signal handler.
 *
 * Each process that is joining or leaving shares the directory's parts lock. Only a process that
 * holds that lock alone, and sees no tree in use, may remove the directory. */
#ifndef INP_OUTPUT_PARTS_H
#define INP_OUTPUT_PARTS_H

#include <sys/stat.h>

#include "output/output.h"

/* Sets the directory of an output that is a file to the one in use, or to a new one. Returns a
 * descriptor that shares its lock, or -1. */
int inp_parts_choose(inp_output *output, inprof_error *error);

/* Makes the link that names the output file, in a directory that is new or has been emptied. */
void inp_parts_link_to_output(const inp_output *output);

/* Returns the path of the file that bears the lock. */
inp_path inp_parts_lock_path(const inp_output *output);

/* Returns a descriptor that shares the lock, or -1 if the directory is gone or is being removed. */
int inp_parts_lock_shared(const inp_output *output);

/* Returns a descriptor that holds the lock alone. Or it returns -1: with EBUSY if a tree is in use,
 * and with EAGAIN if another process has the lock. */
int inp_parts_lock_alone(const inp_output *output);

/* Turns a shared lock into one that is held alone. Returns whether that has succeeded with no tree
 * in use, so that the caller may remove the directory. */
bool inp_parts_upgrade_lock(const inp_output *output, int parts_lock);

/* Releases the lock and closes its descriptor, which may be -1. */
void inp_parts_unlock(int parts_lock);

/* Returns whether a process of any tree in the directory lives. */
bool inp_parts_are_in_use(const char *directory);

/* Returns whether a second tree has ever recorded in the directory. */
bool inp_parts_are_shared(const inp_output *output);

/* Notes in the directory that a tree records native frames there. */
void inp_parts_note_native_frames(const inp_output *output);

/* Returns whether any tree has recorded native frames in the directory. */
bool inp_parts_have_native_frames(const inp_output *output);

#endif
