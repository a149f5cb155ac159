/* An index of where the segments of ended processes lie in a directory's archives.
 * Context: anywhere but a signal handler; one thread at a time for each index. */
#ifndef INP_PUSH_FOLLOW_ARCHIVE_INDEX_H
#define INP_PUSH_FOLLOW_ARCHIVE_INDEX_H

#include <sys/types.h>

#include "base/table.h"
#include "recording/archive.h"

/* This locates one segment in an archive. */
typedef struct inp_archived {
    uint64_t offset;  /* The segment begins at this byte. */
    uint64_t size;    /* It has this many bytes. */
    int64_t end;      /* Its latest block was written then, in microseconds since the Unix epoch. */
    pid_t pid;        /* This process recorded it. */
    uint32_t archive; /* This is its archive's position in the index's `archives`. */
} inp_archived;

/* This is called with each open file before any of it is parsed, unless `call` is NULL. */
typedef struct inp_reading_hook {
    void (*call)(void *context, int fd);
    void *context;
} inp_reading_hook;

/* Calls the hook with a file that is about to be parsed. */
static inline void inp_before_reading(inp_reading_hook hook, int fd) {
    if (hook.call) hook.call(hook.context, fd);
}

/* This is the index. Set `directory` and `tree`, and zero the rest. */
typedef struct inp_archive_index {
    const char *directory;
    uint64_t tree;         /* Unless it is 0, other trees' segments are left out. */
    inp_buffer archives;   /* This lists the archives, and how far each has been read. */
    inp_table keys;        /* This has an inp_segment_key for each segment. */
    inp_buffer segments;   /* This has an inp_archived for each of `keys`. */
    int64_t expired_until; /* The latest samples that `max_size` has removed were written then. */
    inp_reading_hook hook; /* The process readers call this hook too. */
} inp_archive_index;

/* Adds the segments that are new, and forgets those whose archive has been removed. The newest
 * archive is kept open, so that its segments can be read for a while after its removal. */
void inp_archive_index_update(inp_archive_index *index);

/* Forgets the segments of removed archives. Unless `processes`, a table of uint64_t ids, is NULL,
 * it also forgets for good those of every process that is not in it. */
void inp_archive_index_prune(inp_archive_index *index, const inp_table *processes);

/* Returns where a segment is, or NULL. The result is valid until the next update. */
const inp_archived *inp_archive_index_find(const inp_archive_index *index, inp_segment_key key);

/* Opens the archive that has the segment, for reading. Returns -1 on failure. */
int inp_archive_index_open(const inp_archive_index *index, const inp_archived *segment);

/* Closes and frees what the index holds. */
void inp_archive_index_free(inp_archive_index *index);

#endif
