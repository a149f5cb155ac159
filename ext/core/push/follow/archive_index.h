/* Where the segments of ended processes lie in a directory's archives.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_PUSH_FOLLOW_ARCHIVE_INDEX_H
#define INP_PUSH_FOLLOW_ARCHIVE_INDEX_H

#include <sys/types.h>

#include "base/table.h"
#include "recording/archive.h"

/* One segment in an archive. */
typedef struct inp_archived {
    uint64_t offset, size;
    int64_t end; /* Its latest block was written then. */
    pid_t pid;
    uint32_t archive;
} inp_archived;

/* This is called with each open file before any of it is parsed, unless `call` is NULL. */
typedef struct inp_reading_hook {
    void (*call)(void *context, int fd);
    void *context;
} inp_reading_hook;

static inline void inp_before_reading(inp_reading_hook hook, int fd) {
    if (hook.call) hook.call(hook.context, fd);
}

/* Set `directory` and `tree`, and zero the rest. */
typedef struct inp_archive_index {
    const char *directory;
    uint64_t tree;         /* Unless it is 0, other trees' segments are left out. */
    inp_buffer archives;   /* Those that have been seen, and how far each has been read. */
    inp_table keys;        /* inp_segment_key */
    inp_buffer segments;   /* inp_archived, numbered as the keys */
    int64_t expired_until; /* The latest samples that `max_size` has removed were written then. */
    inp_reading_hook hook; /* It serves the readers too. */
} inp_archive_index;

/* Reads the entries that are new, and forgets those whose archive has gone. The newest is kept
 * open, and goes only once its segments have been forgotten. */
void inp_archive_index_update(inp_archive_index *index);

/* Forgets for good the segments of all but those processes, a table of uint64_t, unless it is NULL.
 */
void inp_archive_index_prune(inp_archive_index *index, const inp_table *processes);

/* Gives NULL if no archive has the segment. The result is valid until the next update. */
const inp_archived *inp_archive_index_find(const inp_archive_index *index, inp_segment_key key);

/* Opens the archive that has the segment, for reading. */
int inp_archive_index_open(const inp_archive_index *index, const inp_archived *segment);

void inp_archive_index_free(inp_archive_index *index);

#endif
