/* What the parts of the uploader share. Context: the uploader's one thread, or its monitor. */
#ifndef INP_UPLOADER_STATE_H
#define INP_UPLOADER_STATE_H

#include <limits.h>

#include "push/follow/follower.h"
#include "uploader/config.h"

typedef struct inp_uploader {
    inp_uploader_config config;
    char directory[PATH_MAX]; /* which the orders point to; it may change with the user */
    int first_directory;      /* a descriptor of the one that the host made or chose */
    inp_sender sender;
    inp_transport http; /* which the sender's own transport goes through */
    inp_follower follower;
    char end_message; /* that has come, or 0 */
    uint64_t root_birth;
    bool root_has_ended;
    bool tree_has_ended; /* the whole tree has ended */
    uint64_t next_check;
} inp_uploader;

#endif
