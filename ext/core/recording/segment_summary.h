/* What a segment amounts to, without a profile made of it. Each function moves the descriptor.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_SEGMENT_SUMMARY_H
#define INP_RECORDING_SEGMENT_SUMMARY_H

#include "base/buffer.h"
#include "recording/provenance.h"

/* Reads the `process` map of the first block, and appends its bytes to `packed` unless that is
 * NULL. False if there is no such block. */
bool inp_segment_read_provenance(int fd, inp_provenance *provenance, inp_buffer *packed);

typedef struct inp_segment_summary {
    uint64_t samples;
    uint64_t expired; /* The process's counter had come this far. */
    int64_t end;      /* Its latest block was written then. */
} inp_segment_summary;

/* Reads only the ends of a large segment. False if it could not be read. */
bool inp_segment_summarize(int fd, uint64_t size, inp_segment_summary *summary);

#endif
