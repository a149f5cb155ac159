/* The push checkpoint: a file beside the recordings that has each process's watermark for one
 * destination. A watermark is the time, in microseconds since the Unix epoch, up to which the
 * process's samples have been sent or put in a backlog. See "Files" in docs/format.md. Context:
 * anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_CHECKPOINT_H
#define INP_PUSH_BACKLOG_CHECKPOINT_H

#include "base/table.h"
#include "options/destination.h"

/* This is the watermark of a process of which nothing has been pushed. */
#define INP_NEVER_PUSHED INT64_C(-1)

/* This is one pusher's view of the checkpoint. A zeroed one has no file, and remembers nothing. */
typedef struct inp_push_checkpoint {
    inp_buffer files; /* This has one open file for each directory. */
    inp_table ids;    /* This has the uint64_t id of each process that this pusher has claimed. */
    inp_buffer watermarks; /* This has an int64_t for each of `ids`. */
} inp_push_checkpoint;

/* Returns the fingerprint of a server, tenant and service, which is in the names of their files. */
uint64_t inp_push_checkpoint_key(const inp_destination *destination);

/* Returns the number by which the checkpoint knows the process that has this id in a profile. */
uint64_t inp_push_checkpoint_id(inprof_text id);

/* Opens or creates the destination's file in a directory. With several files, a claim reads the
 * latest watermark of any, and a write goes to all. */
bool inp_push_checkpoint_add_directory(inp_push_checkpoint *checkpoint, const char *directory,
                                       const inp_destination *destination, inprof_error *error);

/* Takes the sole right to push a process, and reads its watermark. On failure it sets errno, which
 * is EAGAIN if another pusher has that right. */
bool inp_push_checkpoint_claim(inp_push_checkpoint *checkpoint, uint64_t id, int64_t *watermark);

/* Returns whether this pusher has claimed the process. */
bool inp_push_checkpoint_has_claimed(const inp_push_checkpoint *checkpoint, uint64_t id);

/* Returns the watermark of a claimed process, and INP_NEVER_PUSHED for any other. */
int64_t inp_push_checkpoint_watermark(const inp_push_checkpoint *checkpoint, uint64_t id);

/* Writes the watermark of a claimed process. On failure it sets errno. */
bool inp_push_checkpoint_write(inp_push_checkpoint *checkpoint, uint64_t id, int64_t watermark);

/* Moves a watermark back to `before`, if it is still `watermark` and no other pusher has claimed
 * the process. */
void inp_push_checkpoint_roll_back(inp_push_checkpoint *checkpoint, uint64_t id, int64_t watermark,
                                   int64_t before);

/* Writes the claims and watermarks again if a file has been removed, moved or truncated. */
void inp_push_checkpoint_repair(inp_push_checkpoint *checkpoint);

/* Forgets every process that is not in `kept`, a table of uint64_t. It replaces the file, so the
 * checkpoint must have only one, which no other pusher shares. If that fails, it forgets nothing.
 */
void inp_push_checkpoint_prune(inp_push_checkpoint *checkpoint, const inp_table *kept);

/* Gives up all claims, and closes the files. */
void inp_push_checkpoint_close(inp_push_checkpoint *checkpoint);

#endif
