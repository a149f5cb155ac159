/* Reads the samples that a process, running or killed, has not yet moved into its recording.
 * Context: anywhere but a signal handler. */
#ifndef INP_LIVE_READER_H
#define INP_LIVE_READER_H

#include "base/buffer.h"
#include "recording/provenance.h"

/* This is the rest of a recording, as of one instant. The whole is the segments before `segment`,
 * the first `size` bytes of that one, and then `blocks`. Whatever else the files hold is in
 * `blocks` too, or came later. */
typedef struct inp_live_rest {
    uint32_t segment;
    uint64_t size;
    inp_buffer blocks; /* These are whole chunks. The caller frees the buffer. */
} inp_live_rest;

/* This is the `segment` of a file that its process gave up. It lies past all, and there are no
 * blocks. */
#define INP_LIVE_RETIRED UINT32_MAX

/* Reads the open live file `fd`. On failure the message does not name the file. */
bool inp_live_read(int fd, inp_live_rest *rest, inprof_error *error);

/* Reads the `process` map of an open live file. Returns false if it has none. */
bool inp_provenance_of_live_file(int fd, inp_provenance *provenance);

#endif
