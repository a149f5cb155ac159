/* Clearing up after killed processes. Context: anywhere but a signal handler. */
#ifndef INP_RETENTION_SALVAGE_H
#define INP_RETENTION_SALVAGE_H

#include "retention/inventory.h"

/* Moves the last samples of ended processes, of whatever tree, into their recordings, and removes
 * their live files, which take megabytes each. Returns whether it removed any. */
bool inp_salvage(inp_inventory *inventory);

/* Salvages the live files in a directory. The tree's process with the pid `replaced`, unless that
 * is 0, has ended by an exec. Returns whether any of the tree still have a live file in use. */
bool inp_live_salvage(const char *directory, uint64_t tree, pid_t replaced);

#endif
