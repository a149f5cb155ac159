/* The files of one process's recording. They are kept within `max_size`, and other programs may
 * remove, move, truncate or replace them at any time.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_RECORDER_SEGMENTS_H
#define INP_RECORDER_SEGMENTS_H

#include <limits.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "recorder/segment.h"

typedef struct inp_segments {
    char stem[PATH_MAX];
    uint64_t max_size; /* it may be changed at any time */
    struct stat root;  /* the directory in which `stem` begins */
    bool is_barred;    /* no file may be made for now, as the directory is gone or another user's */

    /* The first and the last number in use. Some between them may have no file. */
    uint32_t oldest;
    uint32_t newest;
    inp_buffer finished; /* inp_segment, oldest first: these are never written again */
    inp_segment current;

    /* While the current segment's file cannot be made, its blocks wait in memory. */
    int failure; /* the errno of the last attempt, or 0 if there is a file */
    inp_buffer backlog;

    /* These are the inp_counters of the same names. Any thread may read those that are atomic. */
    uint64_t written;
    _Atomic uint64_t expired;
    _Atomic uint64_t removed;
    _Atomic uint64_t removed_until;

    /* The host may close any descriptor that it can see, and open a file of its own under that
     * number. So one is held only by a thread with a table of its own. */
    bool may_hold;
    int held;
} inp_segments;

/* Creates the first, empty. These functions set errno when they fail. */
bool inp_segments_create(inp_segments *segments, const char *stem, uint64_t max_size);

/* Leaves nothing of `blocks` behind if it fails. Blocks for a file that has just gone are no
 * failure: they are counted with it. */
bool inp_segments_append(inp_segments *segments, inprof_text blocks, uint64_t samples,
                         int64_t time);

/* Begins the next segment if the current one has its share of `max_size`, or twice that if
 * `is_reluctant`, and then returns true. */
bool inp_segments_rotate(inp_segments *segments, bool is_reluctant);

/* Removes the oldest for as long as `max_size` asks for that. Returns whether it removed any. */
bool inp_segments_expire(inp_segments *segments);

/* Whether paths still lead where they did, which a chroot ends. */
bool inp_segments_have_same_root(const inp_segments *segments);

/* What a path beside the segments leads to. */
typedef enum inp_presence {
    INP_PRESENT,
    INP_ABSENT,
    INP_OUT_OF_REACH /* the process has changed its root directory, or may not look there */
} inp_presence;

/* Fills `file` if it is present, and follows no link at the end of the path. */
inp_presence inp_segments_find(const inp_segments *segments, const char *path, struct stat *file);

/* Whether the current segment is as it was left, and so may be continued. */
bool inp_segments_can_continue(const inp_segments *segments);

/* Counts what is missing of the current segment, and begins the next, with or without a file. */
void inp_segments_begin_anew(inp_segments *segments);

/* Counts what is missing of the finished segments. Returns whether that is any sample. */
bool inp_segments_check_finished(inp_segments *segments);

/* Tries again to make the current segment's file. Returns whether the backlog has gone into one. */
bool inp_segments_retry(inp_segments *segments);

/* The bytes of all the segments. */
uint64_t inp_segments_size(const inp_segments *segments);

/* Says whether the calling thread may keep the current segment open. */
void inp_segments_hold(inp_segments *segments, bool hold);

/* Takes the files back, for a start that has failed. */
void inp_segments_remove_all(inp_segments *segments);

/* Counts a backlog as removed, and frees the memory. The files and the counters stay. */
void inp_segments_close(inp_segments *segments);

#endif
