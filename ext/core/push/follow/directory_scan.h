/* Finds the processes that have segments in a directory or in its archives, and keeps a reader for
 * each. Context: anywhere but a signal handler; one thread at a time for each scan. */
#ifndef INP_PUSH_FOLLOW_DIRECTORY_SCAN_H
#define INP_PUSH_FOLLOW_DIRECTORY_SCAN_H

#include <sys/types.h>

#include "push/follow/process_reader.h"

/* This is one process that the scan has found. */
typedef struct inp_followed {
    uint64_t id; /* This is the id in the names of its files. */
    pid_t pid;
    uint32_t oldest; /* This is the number of its oldest segment. */
    inp_process_reader reader;
    inp_provenance provenance; /* It is read only to tell whether the process is a member. */
    bool is_listed;            /* The last update found a segment of it. */
    bool was_unlisted;         /* The update before found none. */
    bool is_member;            /* It belongs to the process tree that is followed. */
    bool has_ended;            /* It is known to have ended. */

    bool is_claimed;   /* The follower has the right to push it. */
    int64_t watermark; /* The follower has put it into windows up to this time. */
    /* This was the reader's `last_time` when the follower last read the live file of the process,
     * which looked dead. */
    int64_t live_read_after;
} inp_followed;

/* This is a scan. Set `directory` and `tree`, and zero the rest. It must not move once it is in
 * use. */
typedef struct inp_directory_scan {
    const char *directory;
    /* The members are the process with this id and its descendants, or all if it is 0. */
    uint64_t tree;
    /* This has the uint64_t id of each process, in the order in which they were found. */
    inp_table ids;
    inp_buffer processes; /* This has an inp_followed for each of `ids`. */
    inp_shared_readers readers;
    int64_t listed_at;   /* The last update began then, in microseconds since the Unix epoch. */
    bool has_missed_any; /* `max_size` has removed samples that were written between two updates. */
} inp_directory_scan;

/* Adds the new processes, and drops the ended ones that have been read to their end. Returns false,
 * with errno set, if the directory exists and cannot be read. */
bool inp_directory_scan_update(inp_directory_scan *scan);

/* Closes and frees what the scan holds. */
void inp_directory_scan_free(inp_directory_scan *scan);

/* This loops over the members of a scan, with the caller's pointer `process`. */
#define INP_EACH_MEMBER(scan, process)                                                             \
    for (size_t at_ = 0; at_ < INP_COUNT((scan).processes, inp_followed); at_++)                   \
        if (((process) = INP_ITEMS((scan).processes, inp_followed) + at_)->is_member)

#endif
