/* Reads what a killed process left in its live file, where no relative moves that into a segment.
 * It changes no file, since a process of another pid namespace only looks dead. Context: anywhere
 * but a signal handler; one thread at a time for each reader. */
#ifndef INP_PUSH_FOLLOW_LAST_SAMPLES_H
#define INP_PUSH_FOLLOW_LAST_SAMPLES_H

#include "push/follow/process_reader.h"

/* For a reader that has taken all of its blocks, and a profile that has none of their samples. Adds
 * the later samples to it, and
 * moves the reader's `since` past them, so that they are not taken again if they reach a segment.
 * Returns the time of the last, or 0 if there is none. */
int64_t inp_last_samples_read(inp_process_reader *reader, inp_symbols *symbols);

#endif
