/* Reads the samples that a killed process left in its live file, for when no other process salvages
 * them into a segment. It changes no file, since a process in another pid namespace may only look
 * dead. Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_PUSH_FOLLOW_LAST_SAMPLES_H
#define INP_PUSH_FOLLOW_LAST_SAMPLES_H

#include "push/follow/process_reader.h"

/* Adds the live file's samples to the symbols' profile, and moves the reader's `since` past them,
 * so that they are not read again if they reach a segment. The reader must have read all its
 * blocks, and the profile must have no sites. Returns the time of the last sample, or 0 if there is
 * none. */
int64_t inp_last_samples_read(inp_process_reader *reader, inp_symbols *symbols);

#endif
