/* What a segment amounts to, without a profile made of it. Each function moves the descriptor.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_SEGMENT_SUMMARY_H
#define INP_RECORDING_SEGMENT_SUMMARY_H

#include "base/buffer.h"
#include "recording/provenance.h"

/* Reads the `process` map of the first block, and appends its bytes to `packed` unless that is
 * NULL. Returns false if there is no such block. */
bool inp_segment_read_provenance(int fd, inp_provenance *provenance, inp_buffer *packed);

/* This is what has to be counted as lost if a segment is removed. */
typedef struct inp_segment_summary {
    uint64_t samples;
    uint64_t expired; /* The process's counter had come this far. */
    int64_t end;      /* The segment's latest block was written then. */
} inp_segment_summary;

/* Sums up a segment, of which it reads only the ends if it is large. Returns false if it could not
 * be read. */
bool inp_segment_summarize(int fd, uint64_t size, inp_segment_summary *summary);

#endif
