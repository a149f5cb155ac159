/* An archive is a recording that holds the segments of ended processes, byte for byte.
 * Context: anywhere but a signal handler; one thread at a time for each scan.
 *
 * It opens with a chunk that has no samples. Then come its entries: a block of fixed size that
 * describes a segment, and that segment. An entry counts once it is whole, and never changes
 * afterwards. Only then is the segment's own file removed. So whoever reads the segments' own files
 * first, and then the entries that it has not met, finds each segment exactly once. */
#ifndef INP_RECORDING_ARCHIVE_H
#define INP_RECORDING_ARCHIVE_H

#include "base/buffer.h"

/* This is what an entry's block says of the segment that follows it. */
typedef struct inp_archive_entry {
    uint64_t id, parent, tree, pid; /* These are as in the process's inp_provenance. */
    uint64_t number, size;          /* These are the segment's. */
    uint64_t end;                   /* The segment's latest block was written then. */
    uint64_t samples;               /* This many have to be counted as lost if it is removed. */
    uint64_t offset;                /* The segment begins here. A scan sets it. */
} inp_archive_entry;

/* This key names one segment, wherever it lies. */
typedef struct inp_segment_key {
    uint64_t id, number;
} inp_segment_key;

/* Appends the block that goes before a segment. */
void inp_archive_pack_entry(const inp_archive_entry *entry, inp_buffer *out);

/* A scan goes through the entries. Set `fd`, the file's `size` and, to go on with an earlier scan,
 * `offset`. Zero the rest. */
typedef struct inp_archive_scan {
    int fd;
    uint64_t size;
    uint64_t offset;        /* All that lies before this offset is whole. */
    bool is_damaged;        /* The scan ended on something other than an unfinished entry. */
    inp_archive_entry cut;  /* The scan ended in this entry's segment, unless its id is 0. */
    uint64_t window_offset; /* The bytes in `window` were read at this offset. */
    size_t window_size;
    char window[8192];
} inp_archive_scan;

/* Reads the next whole entry, or returns false. */
bool inp_archive_next(inp_archive_scan *scan, inp_archive_entry *entry);

/* Returns whether a scan has ended in an entry that another program cut short, so that its segment
 * is nowhere else. The archive lies in `directory` from `at`, which is empty or ends in a slash. */
bool inp_archive_was_truncated(const inp_archive_scan *scan, int at, const char *directory);

#endif
