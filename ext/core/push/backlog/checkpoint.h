/* Remembers, beside the recordings, up to when each process has been pushed to one destination: see
 * "Files" in docs/format.md. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_CHECKPOINT_H
#define INP_PUSH_BACKLOG_CHECKPOINT_H

#include "base/table.h"
#include "options/destination.h"

#define INP_NEVER_PUSHED INT64_C(-1)

/* A zeroed one has no file, and remembers nothing. A process's watermark passes over the
 * windows that wait in push/backlog/backlog.h too. */
typedef struct inp_push_checkpoint {
    inp_buffer files;      /* one for each directory */
    inp_table ids;         /* uint64_t: the hashes of the claimed, numbered as entries */
    inp_buffer watermarks; /* int64_t: what the files have, for each entry */
} inp_push_checkpoint;

/* Gives the fingerprint by which a destination's files are named. */
uint64_t inp_push_checkpoint_key(const inp_destination *destination);

/* All are read, and all are written. */
bool inp_push_checkpoint_add_directory(inp_push_checkpoint *checkpoint, const char *directory,
                                       const inp_destination *destination, inprof_error *error);

/* Takes the sole right to push a process, and tells how far it has been. False, with errno set, if
 * it cannot: EAGAIN if another pusher has that right. */
bool inp_push_checkpoint_claim(inp_push_checkpoint *checkpoint, inprof_text id, uint32_t *entry,
                               int64_t *watermark);

/* Gives the number by which the files know a claimed process. The calls below take that. */
uint64_t inp_push_checkpoint_id(const inp_push_checkpoint *checkpoint, uint32_t entry);
uint32_t inp_push_checkpoint_entry(const inp_push_checkpoint *checkpoint, uint64_t id);
bool inp_push_checkpoint_has_claimed(const inp_push_checkpoint *checkpoint, uint64_t id);

/* These two are for a claimed process. The second sets errno if it fails. */
int64_t inp_push_checkpoint_watermark(const inp_push_checkpoint *checkpoint, uint64_t id);
bool inp_push_checkpoint_write(inp_push_checkpoint *checkpoint, uint64_t id, int64_t watermark);

/* Moves a watermark back to `before`, if it is still `watermark` and no other pusher has the
 * process. */
void inp_push_checkpoint_roll_back(inp_push_checkpoint *checkpoint, uint64_t id, int64_t watermark,
                                   int64_t before);

/* Writes the claims and watermarks again where a file has been removed, moved or truncated. */
void inp_push_checkpoint_repair(inp_push_checkpoint *checkpoint);

/* Forgets all processes but those in `kept`, a table of uint64_t, and numbers the entries anew. It
 * replaces the file, so it is for a checkpoint of one file that no other pusher shares. If that
 * fails, it forgets none. */
void inp_push_checkpoint_prune(inp_push_checkpoint *checkpoint, const inp_table *kept);

void inp_push_checkpoint_close(inp_push_checkpoint *checkpoint);

#endif
