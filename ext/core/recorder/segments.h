/* The files of one process's recording. They are kept within `max_size`, and other programs may
 * remove, move, truncate or replace them at any time.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_RECORDER_SEGMENTS_H
#define INP_RECORDER_SEGMENTS_H

#include <limits.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "recorder/segment.h"

/* These are the segments of one process. */
typedef struct inp_segments {
    char stem[PATH_MAX]; /* Each segment's path begins with this. */
    uint64_t max_size;   /* This may be changed at any time. */
    struct stat root;    /* This is the directory in which `stem` begins. */
    bool is_barred;      /* No file may be made, as the directory is gone or another user's. */

    /* This is the first number in use. Some later ones may have no file. */
    uint32_t oldest;
    uint32_t newest;     /* This is the last number in use. */
    inp_buffer finished; /* Each inp_segment here, oldest first, is never written again. */
    inp_segment current;

    /* While the current segment's file cannot be made, its blocks wait in memory. */
    int failure; /* This is the errno of the last attempt, or 0 if there is a file. */
    inp_buffer backlog;

    /* These are the inp_counters of the same names. Any thread may read those that are atomic. */
    uint64_t written;
    _Atomic uint64_t expired;
    _Atomic uint64_t removed;
    _Atomic uint64_t removed_until;

    /* The host may close any descriptor that it can see, and open a file of its own under that
     * number. So one is kept only by a thread with a table of its own. */
    bool may_keep_open;
    int kept_fd; /* This is the descriptor of the current segment, or -1. */
} inp_segments;

/* Creates the first segment, which is empty. It sets errno if it fails. */
bool inp_segments_create(inp_segments *segments, const char *stem, uint64_t max_size);

/* Appends blocks to the current segment. If it fails, it leaves nothing of them behind and sets
 * errno. Blocks for a file that has just gone are no failure: they are counted with it. */
bool inp_segments_append(inp_segments *segments, inprof_text blocks, uint64_t samples,
                         int64_t time);

/* Begins the next segment if the current one has its share of `max_size`, or twice that if
 * `is_reluctant`, and then returns true. */
bool inp_segments_rotate(inp_segments *segments, bool is_reluctant);

/* Removes the oldest segments for as long as `max_size` asks for that, and returns whether it
 * removed any. */
bool inp_segments_expire(inp_segments *segments);

/* Tells whether paths still lead where they did, which a chroot ends. */
bool inp_segments_have_same_root(const inp_segments *segments);

/* This says what a path beside the segments leads to. */
typedef enum inp_presence {
    INP_PRESENT,
    INP_ABSENT,
    INP_OUT_OF_REACH /* The process has changed its root directory, or may not look there. */
} inp_presence;

/* Looks the path up, without following a link at its end, and fills `file` if it is present. */
inp_presence inp_segments_find(const inp_segments *segments, const char *path, struct stat *file);

/* Tells whether the current segment is as it was left, and so may be continued. */
bool inp_segments_can_continue(const inp_segments *segments);

/* Counts what is missing of the current segment, and begins the next, with or without a file. */
void inp_segments_begin_anew(inp_segments *segments);

/* Counts what is missing of the finished segments. Returns whether that is any sample. */
bool inp_segments_check_finished(inp_segments *segments);

/* Tries again to make the current segment's file. Returns whether the backlog has gone into one. */
bool inp_segments_retry(inp_segments *segments);

/* Returns the bytes of all the segments. */
uint64_t inp_segments_size(const inp_segments *segments);

/* Sets whether the calling thread may keep the current segment open. */
void inp_segments_keep_open(inp_segments *segments, bool keeps);

/* Removes all the files, for a start that has failed. */
void inp_segments_remove_all(inp_segments *segments);

/* Counts a backlog as removed, and frees the memory. The files and the counters stay. */
void inp_segments_close(inp_segments *segments);

#endif
