/* Moves the small segments of ended processes into archives: see recording/archive.h.
 * Context: anywhere but a signal handler, under the lock that retention takes on the directory. */
#ifndef INP_RETENTION_COMPACTION_H
#define INP_RETENTION_COMPACTION_H

#include "retention/inventory.h"

/* Returns whether there are enough such segments to be worth it. A small tree keeps its own files.
 */
bool inp_compaction_is_due(const inp_inventory *inventory);

/* Moves the segments. An archive grows up to a share of `max_size`, and each user has their own.
 * This reorders the inventory's files. Returns false if a segment may be left both in an archive
 * and in its own file, so that neither may expire. */
bool inp_compact(inp_inventory *inventory, uint64_t max_size, bool *has_moved);

#endif
