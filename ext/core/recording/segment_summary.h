/* What a segment amounts to, without a profile made of it. Each function moves the descriptor.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_SEGMENT_SUMMARY_H
#define INP_RECORDING_SEGMENT_SUMMARY_H

#include "base/buffer.h"
#include "profile/stats.h"
#include "recording/provenance.h"

/* Reads the `process` map of the first block, and appends its bytes to `packed` unless that is
 * NULL. False if there is no such block. */
bool inp_segment_read_provenance(int fd, inp_provenance *provenance, inp_buffer *packed);

/* Appends a chunk that has no samples. It tells that the process was there at `time`, by its steady
 * clock. `counters` may be NULL. */
void inp_segment_pack_empty_chunk(inprof_text packed_process, int64_t time, int64_t clock_step,
                                  const inp_counters *counters, inp_buffer *out);

/* Appends the block which tells, to those who cannot judge by its pid, that a process will write no
 * more. */
void inp_segment_pack_end_mark(inp_buffer *out);

/* Whether a segment of that size ends in that block. */
bool inp_segment_has_end_mark(int fd, uint64_t size);

typedef struct inp_segment_summary {
    uint64_t samples;
    uint64_t expired; /* The process's counter had come this far. */
    int64_t end;      /* Its latest block was written then. */
} inp_segment_summary;

/* Reads only the ends of a large segment. False if it could not be read. */
bool inp_segment_summarize(int fd, uint64_t size, inp_segment_summary *summary);

#endif
