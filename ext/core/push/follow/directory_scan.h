/* The processes that have segments in a directory, or in its archives.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_PUSH_FOLLOW_DIRECTORY_SCAN_H
#define INP_PUSH_FOLLOW_DIRECTORY_SCAN_H

#include <sys/types.h>

#include "push/follow/process_reader.h"

typedef struct inp_followed {
    uint64_t id;
    pid_t pid;
    uint32_t oldest; /* segment */
    inp_process_reader reader;
    inp_provenance provenance; /* It is read only to tell whether it is a member. */
    bool is_listed, was_unlisted, is_member, has_ended;

    /* The follower's own. */
    bool is_claimed;
    int64_t watermark;
    int64_t live_read_after; /* Its live file was read when it looked dead, after this block. */
} inp_followed;

/* Set `directory` and `tree`, and zero the rest. */
typedef struct inp_directory_scan {
    const char *directory;
    uint64_t tree; /* the id of the process whose descendants are the members; 0 for all */
    inp_table ids;
    inp_buffer
        processes; /* inp_followed, numbered as those, in the order in which they were found */
    inp_shared_readers readers;
    int64_t listed_at;   /* The last update began then. */
    bool has_missed_any; /* `max_size` has removed what was written since the update before. */
} inp_directory_scan;

/* Adds those that are new, and drops the ended ones of which nothing is left to take. False, with
 * errno set, if the directory is there and cannot be read. The directory scan must not be moved
 * afterwards.
 */
bool inp_directory_scan_update(inp_directory_scan *directory_scan);

void inp_directory_scan_free(inp_directory_scan *directory_scan);

#define INP_EACH_MEMBER(directory_scan, process)                                                   \
    for (size_t at_ = 0; at_ < INP_COUNT((directory_scan).processes, inp_followed); at_++)         \
        if (((process) = INP_ITEMS((directory_scan).processes, inp_followed) + at_)->is_member)

#endif
