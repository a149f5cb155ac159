/* How much of the disk a process tree may take. Context: anywhere but a signal handler. */
#ifndef INP_RETENTION_DISK_BUDGET_H
#define INP_RETENTION_DISK_BUDGET_H

#include "tree/tree.h"

/* Returns whether the live files are still within their share of the disk. The caller has made its
 * own, and has given it a size but no blocks, so that processes which start at once see each
 * other's. */
bool inp_disk_allows_live_file(const inp_tree *tree);

/* Returns whether a backlog in the output's directory may grow by `growth` bytes, beside all the
 * others. It may if the directory is out of reach, so that nothing can be measured. */
bool inp_disk_allows_backlog(const inp_output *output, uint64_t growth);

/* Returns how much of `pool` one may take beside others of these sizes, a buffer of uint64_t. What
 * a small one does not use is left to the rest, and the large ones get equal shares. */
uint64_t inp_fair_share(uint64_t pool, const inp_buffer *others);

#endif
