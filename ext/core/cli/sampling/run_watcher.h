/* A process that `inprof run` leaves behind while some processes of its command run on. It
 * completes the output if they are killed, and keeps the tree open for the interpreters that a
 * shell has yet to start. It ends with the last of them. Context: anywhere but a signal handler. */
#ifndef INP_CLI_SAMPLING_RUN_WATCHER_H
#define INP_CLI_SAMPLING_RUN_WATCHER_H

#include "tree/tree.h"

/* Starts the watcher, and returns its pid, or -1. If the caller is still a member of the tree, then
 * so is the watcher, for as long as the tree has a shell. */
pid_t inp_run_watcher_start(inp_tree *tree);

#endif
