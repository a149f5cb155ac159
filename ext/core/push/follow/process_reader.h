/* Reads one process's segments as they grow, as `tail -f` does, so that each block is read once.
 * Context: anywhere but a signal handler; one thread at a time for each reader. */
#ifndef INP_PUSH_FOLLOW_PROCESS_READER_H
#define INP_PUSH_FOLLOW_PROCESS_READER_H

#include "formats/chunk_reader.h"
#include "push/clock.h"
#include "push/follow/archive_index.h"
#include "recording/provenance.h"

/* This is what the readers of one directory share. */
typedef struct inp_shared_readers {
    inp_archive_index archives;
    size_t open_files; /* This many readers have a file open. */
} inp_shared_readers;

/* This is a reader. A directory scan makes it, and its user sets `clock` and `since`. Its times are
 * microseconds since the Unix epoch. */
typedef struct inp_process_reader {
    const inp_push_clock *clock;
    inp_shared_readers *shared;
    uint64_t id;              /* This is the id of the process. */
    char *stem;               /* The paths of the process's files begin with this. */
    uint32_t segment;         /* This is the number of the segment that is being read. */
    uint32_t newest;          /* This is the number of the newest segment. */
    uint32_t oldest_own_file; /* No earlier segment was found outside an archive. */
    int64_t since;            /* Earlier samples are skipped. */

    uint64_t offset;       /* The next block begins at this byte of the segment. */
    uint64_t chunk_offset; /* The current chunk begins at this byte. */
    int64_t next_time;     /* The next block was written then. It is 0 if none has been seen. */
    int64_t last_time;     /* The latest block that has been read was written then. */
    int64_t clock_step;    /* The system's clock had been set by this much, as of the last block. */

    inp_chunk_reader *chunk; /* This has the chunk's tables. If it is NULL, they are read again. */
    bool is_in_chunk;        /* The current chunk is readable so far. */

    bool has_open_file; /* The segment's own file is open as `fd`. */
    int fd;

    bool has_missed_segment; /* A segment was removed before it could be read. */
    bool has_met_damage;     /* A block was damaged, or of a newer format. */
} inp_process_reader;

/* Adds the blocks that were written before `until` to the symbols' profile, and sets `next_time`.
 * Returns whether there were any. */
bool inp_process_reader_read(inp_process_reader *reader, inp_symbols *symbols, int64_t until);

/* Frees the chunk's tables. This is needed before the reader is used with another profile. */
void inp_process_reader_drop_tables(inp_process_reader *reader);

/* Closes the reader's file, if it has one open. */
void inp_process_reader_close_file(inp_process_reader *reader);

/* Returns whether all of the process is in archives, and has been read. */
bool inp_process_reader_is_finished(const inp_process_reader *reader);

/* Moves the reader to the beginning of a segment. */
void inp_process_reader_seek(inp_process_reader *reader, uint32_t segment);

/* Reads the provenance from the first block of the newest segment. Returns false if that is not
 * there yet. */
bool inp_process_reader_find_provenance(const inp_process_reader *reader,
                                        inp_provenance *provenance);

#endif
