/* The state of an uploader, which the files of this folder share.
 * Context: the uploader's one thread, or its monitor. */
#ifndef INP_UPLOADER_STATE_H
#define INP_UPLOADER_STATE_H

#include <limits.h>

#include "push/follow/follower.h"
#include "uploader/config.h"

/* This is an uploader. The monitor prepares it, and each uploader process begins with a copy. */
typedef struct inp_uploader {
    inp_uploader_config config;
    char directory[PATH_MAX]; /* The config points to this path, which may change with the user. */
    int first_directory; /* This is a descriptor of the directory that the host made or chose. */
    inp_sender sender;
    inp_transport http; /* The sender's own transport wraps this one. */
    inp_follower follower;
    char end_message; /* This is INP_MESSAGE_FINISH or INP_MESSAGE_ROOT_EXITS once one has come. */
    /* This is the root process's start time, which tells it from a later one of its pid. */
    uint64_t root_birth;
    bool root_has_ended;
    bool tree_has_ended;
    /* The uploader next checks at this monotonic time whether the tree has ended. */
    uint64_t next_check;
} inp_uploader;

#endif
