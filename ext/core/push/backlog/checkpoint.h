/* Remembers, beside the recordings, up to when each process has been pushed to one destination: see
 * "Files" in docs/format.md. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_CHECKPOINT_H
#define INP_PUSH_BACKLOG_CHECKPOINT_H

#include "base/table.h"
#include "options/destination.h"

#define INP_NEVER_PUSHED INT64_C(-1)

/* A zeroed one has no file, and remembers nothing. A process's mark passes over the
 * windows that wait in push/backlog/backlog.h too. */
typedef struct inp_ledger {
    inp_buffer books; /* one for each directory */
    inp_table ids;    /* uint64_t: the hashes of the claimed, numbered as entries */
    inp_buffer marks; /* int64_t: what the files have, for each entry */
} inp_ledger;

/* Gives the fingerprint by which a destination's files are named. */
uint64_t inp_ledger_key(const inp_destination *destination);

/* All are read, and all are written. */
bool inp_ledger_add_directory(inp_ledger *ledger, const char *directory,
                              const inp_destination *destination, inprof_error *error);

/* Takes the sole right to push a process, and tells how far it has been. False, with errno set, if
 * it cannot: EAGAIN if another pusher has that right. */
bool inp_ledger_claim(inp_ledger *ledger, inprof_text id, uint32_t *entry, int64_t *mark);

/* Gives the number by which the files know a claimed process. The calls below take that. */
uint64_t inp_ledger_id(const inp_ledger *ledger, uint32_t entry);
uint32_t inp_ledger_entry(const inp_ledger *ledger, uint64_t id);
bool inp_ledger_has_claimed(const inp_ledger *ledger, uint64_t id);

/* These two are for a claimed process. The second sets errno if it fails. */
int64_t inp_ledger_mark(const inp_ledger *ledger, uint64_t id);
bool inp_ledger_write(inp_ledger *ledger, uint64_t id, int64_t mark);

/* Moves a mark back to `before`, if it is still `mark` and no other pusher has the process. */
void inp_ledger_take_back(inp_ledger *ledger, uint64_t id, int64_t mark, int64_t before);

/* Writes the claims and marks again where a file has been removed, moved or truncated. */
void inp_ledger_mend(inp_ledger *ledger);

/* Forgets all processes but those in `kept`, a table of uint64_t, and numbers the entries anew. It
 * replaces the file, so it is for a ledger of one file that no other pusher shares. If that
 * fails, it forgets none. */
void inp_ledger_narrow(inp_ledger *ledger, const inp_table *kept);

void inp_ledger_close(inp_ledger *ledger);

#endif
