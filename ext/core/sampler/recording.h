/* Moves a process's samples from its rings into its files.
 * Context: anywhere but a signal handler; one thread at a time, which is normally the drain thread.
 */
#ifndef INP_SAMPLER_RECORDING_H
#define INP_SAMPLER_RECORDING_H

#include "format/transcriber.h"
#include "sampler/live_file.h"
#include "sampler/segments.h"

typedef struct inp_recording {
    inp_live_header *live;
    bool live_is_on_disk;
    inp_segments segments;
    inp_transcriber transcriber;
    _Atomic uint64_t expired;

    /* The flush in hand. */
    inp_checkpoint next;
    uint64_t names_head;

    inp_extra_tally unwritten;
    bool is_behind; /* a write failed, and none has told of that loss since */
} inp_recording;

/* Creates the files, whose paths begin with `stem`, and points `sampler` at the live one. */
bool inp_recording_open(inp_recording *recording, const char *stem, inp_live_plan plan,
                        uint64_t max_size, inp_sampler *sampler, inprof_error *error);

/* A flush begins by taking the live file's rings; then come any others; then the commit. */
void inp_recording_begin(inp_recording *recording);
bool inp_recording_take_own_ring(inp_recording *recording, const inp_ring *ring);

/* Writes nothing if there is nothing new. On failure it counts the loss and sets errno. */
bool inp_recording_commit(inp_recording *recording, inp_sampler *sampler);

/* Removes the live file, unless it holds a loss that the segments do not show. */
void inp_recording_close(inp_recording *recording);

#endif
