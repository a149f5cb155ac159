/* Reads one process's segments as they grow, so that each block is taken once.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_PUSH_FOLLOW_PROCESS_READER_H
#define INP_PUSH_FOLLOW_PROCESS_READER_H

#include "formats/chunk_reader.h"
#include "push/clock.h"
#include "push/follow/archive_index.h"
#include "recording/provenance.h"

/* What the readers of one directory have in common. */
typedef struct inp_shared_readers {
    inp_archive_index archives;
    size_t open_files;
} inp_shared_readers;

/* The directory scan sets what names the files. Set `clock` and `since` too. */
typedef struct inp_process_reader {
    const inp_push_clock *clock;
    inp_shared_readers *shared;
    uint64_t id; /* of the process */
    char *stem;
    uint32_t segment, newest;
    uint32_t oldest_own_file; /* No segment before it was listed outside an archive. */
    int64_t since;            /* what is earlier has been pushed */

    uint64_t offset;       /* of the next block */
    uint64_t chunk_offset; /* of the block that opened its chunk */
    int64_t next_time;     /* of the next block, if that has been seen; otherwise 0 */
    int64_t last_time;     /* the latest of those that were taken */
    int64_t clock_step;    /* as the last of them told it */

    /* The chunk's tables. Without them, it is read again from its beginning. */
    inp_chunk_reader *chunk;
    bool is_in_chunk;

    bool has_open_file; /* The segment's own file is open, as `held`. */
    int fd;

    bool has_missed_segment, has_met_damage;
} inp_process_reader;

/* Adds the blocks that were written before `until` to the symbols' profile, and sets `next_time`.
 * Returns whether it took any. */
bool inp_process_reader_read(inp_process_reader *reader, inp_symbols *symbols, int64_t until);

/* Frees the tables, which belong to one profile. */
void inp_process_reader_drop_tables(inp_process_reader *reader);

/* Closes the file that it holds open, if any. */
void inp_process_reader_close_file(inp_process_reader *reader);

/* Whether all of the process is in archives, and has been taken. */
bool inp_process_reader_is_finished(const inp_process_reader *reader);

/* Goes on at the beginning of another segment. */
void inp_process_reader_seek(inp_process_reader *reader, uint32_t segment);

/* Reads the first block of the newest segment. False if it is not there yet. */
bool inp_process_reader_find_provenance(const inp_process_reader *reader,
                                        inp_provenance *provenance);

#endif
