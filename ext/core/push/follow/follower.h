/* The follower, which pushes samples as they are recorded into a directory. It reads what is new,
 * makes windows of it, and gives those to a sender. Context: anywhere but a signal handler or a
 * host; one thread at a time. */
#ifndef INP_PUSH_FOLLOW_FOLLOWER_H
#define INP_PUSH_FOLLOW_FOLLOWER_H

#include "push/follow/directory_scan.h"
#include "push/send/sender.h"

/* This is a follower. Set `sender`, `directory_scan` and any of the next three, and zero the rest.
 */
typedef struct inp_follower {
    inp_sender *sender;
    inp_directory_scan directory_scan;
    /* Samples from before this time, in microseconds since the Unix epoch, are left out. */
    int64_t since;
    /* The follower reads killed processes' live files, as nobody salvages them. */
    bool reads_live_files;
    bool owns_checkpoint; /* No other pusher needs the checkpoint, so the follower may prune it. */

    /* Its profile serves all processes and windows, until it grows too large. */
    inp_symbols symbols;
    size_t largest_size;    /* The profile is replaced once it has over this many bytes. */
    size_t warnings_logged; /* This many of the profile's warnings have been logged. */
    uint32_t lines_kept;    /* The checkpoint had this many processes when it was last pruned. */
    bool has_logged_checkpoint_error;
    bool has_logged_gap;
    bool has_logged_damage;
} inp_follower;

/* Pushes all that has been written so far. If the sender has a deadline, this is the last call, and
 * it counts what is left as unsent. Returns false, with errno set, if the directory cannot be read.
 */
bool inp_follower_catch_up(inp_follower *follower);

/* Frees what the follower holds, but not its sender. */
void inp_follower_free(inp_follower *follower);

#endif
