/* What the parts of the uploader share. Context: the uploader's one thread, or its monitor. */
#ifndef INP_UPLOADER_STATE_H
#define INP_UPLOADER_STATE_H

#include <limits.h>

#include "push/follow/follower.h"
#include "uploader/config.h"

typedef struct inp_uploader {
    inp_orders orders;
    char directory[PATH_MAX]; /* which the orders point to; it may change with the user */
    int first_directory;      /* a descriptor of the one that the host made or chose */
    inp_sender sender;
    inp_transport http; /* which the sender's own transport goes through */
    inp_follower follower;
    char order; /* that has come, or 0 */
    uint64_t root_birth;
    bool root_has_ended;
    bool is_alone; /* the whole tree has ended */
    uint64_t next_look;
} inp_uploader;

#endif
