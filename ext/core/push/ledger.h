/* Remembers, beside the recordings, up to when each process has been pushed to one destination: see
 * "Files" in docs/format.md. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_LEDGER_H
#define INP_PUSH_LEDGER_H

#include "base/table.h"
#include "push/destination.h"

#define INP_NEVER_PUSHED INT64_C(-1)

/* A zeroed one has no file, and remembers nothing. */
typedef struct inp_ledger {
    inp_buffer books; /* one for each directory */
    inp_table ids;    /* uint64_t: the hashes of the claimed, numbered as entries */
    inp_buffer marks; /* int64_t: what is settled, for each entry */
} inp_ledger;

/* All are read, and all are written. */
bool inp_ledger_add_directory(inp_ledger *ledger, const char *directory,
                              const inp_destination *destination, inprof_error *error);

/* Takes the sole right to push a process, and tells how far it has been. False, with errno set, if
 * it cannot: EAGAIN if another pusher has that right. */
bool inp_ledger_claim(inp_ledger *ledger, inprof_text id, uint32_t *entry, int64_t *mark);

/* A mark that has been written is either kept, or taken back for the last that was. The first and
 * the last set errno if they fail. */
bool inp_ledger_write(const inp_ledger *ledger, uint32_t entry, int64_t mark);
void inp_ledger_keep(inp_ledger *ledger, uint32_t entry, int64_t mark);
bool inp_ledger_take_back(const inp_ledger *ledger, uint32_t entry);

void inp_ledger_close(inp_ledger *ledger);

#endif
