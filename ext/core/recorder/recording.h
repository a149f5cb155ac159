/* Moves a process's samples from its rings into its files, and replaces the files that go.
 * Context: anywhere but a signal handler; one thread at a time, which is normally the drain thread.
 */
#ifndef INP_RECORDER_RECORDING_H
#define INP_RECORDER_RECORDING_H

#include "live/encoder.h"
#include "recorder/live_file.h"
#include "recorder/segments.h"

typedef struct inp_recording {
    inp_live_file live;
    bool wants_live_file; /* it began with one */
    inp_segments segments;
    inp_encoder encoder;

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

/* Between flushes: whether the live file has gone or been damaged. It is then given up. */
bool inp_recording_loses_live_file(inp_recording *recording);

/* Between flushes: ends the chunk, counts what is missing of its segment, and begins the next. What
 * is still in the rings goes there. */
void inp_recording_begin_segment(inp_recording *recording, inp_sampler *sampler);

/* Between flushes: counts what is missing of the earlier segments, for the next commit to tell. */
void inp_recording_check_finished(inp_recording *recording);

/* Between flushes: these try again to make the current segment's file, and the live file. */
void inp_recording_retry_segment(inp_recording *recording);
bool inp_recording_retry_live_file(inp_recording *recording);

/* Fills in the counters that the segments keep. Any thread may call it. */
void inp_recording_count(const inp_recording *recording, inp_counters *counters);

/* Removes the live file, unless it holds a loss that the segments do not show. */
void inp_recording_close(inp_recording *recording);

#endif
