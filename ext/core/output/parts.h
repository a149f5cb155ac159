/* The directory of inprof's own in which an output's parts lie until they become a file. All trees
 * that sample to one file at the same time share one. Context: anywhere but a signal handler.
 *
 * The directory has a gate: a lock that is shared by each process that is on its way in or out.
 * Only a process that holds the gate alone, and sees no tree in use, may remove the directory. */
#ifndef INP_OUTPUT_PARTS_H
#define INP_OUTPUT_PARTS_H

#include <sys/stat.h>

#include "output/output.h"

/* For an output that is a file: sets its directory to the one in use, or to a new one. Gives that
 * directory's gate, held, or -1. */
int inp_parts_choose(inp_output *output, inprof_error *error);

/* Adds inprof's own files to a directory that is new, or has been emptied. */
void inp_parts_furnish(const inp_output *output);

/* For root: lets `user` record there, and complete the output. */
void inp_parts_give(const inp_output *output, uid_t user);

/* Gives the gate, held, or -1 if the directory is gone or is being removed. */
int inp_parts_hold_gate(const inp_output *output);

/* Lets go of the gate, and closes it unless it is -1. */
void inp_parts_release_gate(int gate);

/* Whether the caller now holds the gate alone, with no tree in use, and so may remove it all. */
bool inp_parts_claim(const inp_output *output, int gate);

/* Makes that claim for a caller that does not hold the gate. Gives the gate, or else -1: with
 * EBUSY if a tree is in use, and with EAGAIN if another process holds the gate. */
int inp_parts_take_gate(const inp_output *output);

/* Whether a process of any tree in the directory lives. */
bool inp_parts_are_in_use(const char *directory);

/* Whether a second tree has ever recorded there. */
bool inp_parts_are_shared(const inp_output *output);

/* Notes in the directory that a tree records native frames there. */
void inp_parts_note_native_frames(const inp_output *output);

/* Returns whether that has been noted. */
bool inp_parts_have_native_frames(const inp_output *output);

#endif
