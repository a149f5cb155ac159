/* Pushes what is recorded into a directory, as it comes.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_FOLLOW_FOLLOWER_H
#define INP_PUSH_FOLLOW_FOLLOWER_H

#include "push/follow/directory_scan.h"
#include "push/send/sender.h"

/* Set `sender`, the directory scan and `since`, and zero the rest. */
typedef struct inp_follower {
    inp_sender *sender;
    inp_directory_scan directory_scan;
    int64_t since;         /* what is earlier is left out */
    bool reads_live_files; /* optional: nobody else sees to what killed processes leave */
    bool owns_checkpoint;  /* optional: it has one file, which no other pusher needs */

    /* One profile serves all processes and windows, until it has grown too large. */
    inp_symbols symbols;
    size_t largest_size;
    size_t warnings_logged;
    uint32_t lines_kept; /* when the checkpoint was last narrowed */
    bool has_logged_checkpoint_error, has_logged_gap, has_logged_damage;
} inp_follower;

/* Pushes all that is written so far. A call that finds the sender in a hurry is taken for the last,
 * and counts what is left as unsent. False, with errno set, if the directory cannot be read. */
bool inp_follower_catch_up(inp_follower *follower);

void inp_follower_free(inp_follower *follower);

#endif
