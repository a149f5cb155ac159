/* Counts an interpreter that is not sampled, by a line in the tree's tree file.
 * Context: anywhere, a signal handler and the child of vfork included. It changes errno. */
#ifndef INP_PRELOAD_CAPTURE_MISSED_H
#define INP_PRELOAD_CAPTURE_MISSED_H

#include <sys/types.h>

/* Adds the line. It does nothing if the sampling is over, or this user may not write there. */
void inp_note_missed(pid_t pid, const char *program, const char *reason);

#endif
