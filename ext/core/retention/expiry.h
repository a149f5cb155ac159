/* Removes the oldest samples of a tree's ended processes, and counts them.
 * Context: anywhere but a signal handler, under the lock that retention takes on the directory.
 *
 * The count is a small recording, whose one process stands for all that are gone. It is replaced
 * before each removal, and names the file that is to go. So a removal that is cut short is finished
 * by the next process, and is counted once. */
#ifndef INP_RETENTION_EXPIRY_H
#define INP_RETENTION_EXPIRY_H

#include "retention/inventory.h"

/* Removes what has been counted and is still there. Nothing may be moved or expire before that, or
 * if it returns false. */
bool inp_expiry_resume(inp_inventory *inventory);

/* Returns the size of the ended members' files. */
uint64_t inp_ended_size(const inp_inventory *inventory);

/* Removes the oldest of those files until they fit in `allowance`, as far as it may. This reorders
 * the inventory's files. */
void inp_expire(inp_inventory *inventory, uint64_t allowance);

#endif
