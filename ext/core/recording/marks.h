/* The blocks and chunks that hold no samples, and tell a reader about those around them.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_MARKS_H
#define INP_RECORDING_MARKS_H

#include "base/buffer.h"
#include "profile/stats.h"

/* Appends a chunk which tells that the process was there at `time`, by its steady clock.
 * `counters` may be NULL. */
void inp_empty_chunk_pack(inprof_text packed_process, int64_t time, int64_t clock_step,
                          const inp_counters *counters, inp_buffer *out);

/* Appends the block which tells that a process will write no more. It is for the readers in other
 * pid namespaces, who cannot judge by its pid. */
void inp_segment_pack_end_mark(inp_buffer *out);

/* Returns whether a segment of that size ends in that block. */
bool inp_segment_has_end_mark(int fd, uint64_t size);

/* In an output file that was joined from parts, this follows each part. */
typedef struct inp_part_mark {
    uint64_t process; /* The part is a segment of the process with this id, unless it is 0. */
    uint64_t offset;  /* The part begins at this offset in the file. */
} inp_part_mark;

/* Appends the mark that follows a part of `size` bytes. */
void inp_part_mark_pack(uint64_t process, uint64_t size, inp_buffer *out);

/* Reads the mark that ends at the offset `end`. Returns false if there is none. */
bool inp_part_mark_read(int fd, uint64_t end, inp_part_mark *mark);

#endif
