/* Moves a process's samples from its rings into its files, and replaces the files that go.
 * Context: anywhere but a signal handler; one thread at a time, which is normally the drain thread.
 */
#ifndef INP_RECORDER_RECORDING_H
#define INP_RECORDER_RECORDING_H

#include "live/encoder.h"
#include "recorder/live_file.h"
#include "recorder/segments.h"

/* This is the recording of one process, as it is being written. */
typedef struct inp_recording {
    inp_live_file live;
    bool wants_live_file; /* It began with a live file, so one that goes is replaced. */
    inp_segments segments;
    inp_encoder encoder;

    /* The flush under way publishes this once it has been written. */
    inp_checkpoint next;
    uint64_t names_head; /* The name log had this head when the flush under way began. */

    inp_extra_totals unwritten; /* Failed writes have lost these amounts. */
    bool is_behind;             /* A write failed, and no later one has told of that loss. */
} inp_recording;

/* Creates the files, whose paths begin with `stem`, and points `sampler` at the live one. */
bool inp_recording_open(inp_recording *recording, const char *stem, inp_live_plan plan,
                        uint64_t max_size, inp_sampler *sampler, inprof_error *error);

/* Begins a flush, by encoding what is in the live file's rings. */
void inp_recording_begin(inp_recording *recording);

/* Encodes what is in a thread's own ring, during a flush, and returns whether there was
 * anything. */
bool inp_recording_take_own_ring(inp_recording *recording, const inp_ring *ring);

/* Ends a flush by writing whatever is new. On failure it counts the loss and sets errno. */
bool inp_recording_commit(inp_recording *recording, inp_sampler *sampler);

/* Tells whether the live file has gone or been damaged, and then gives it up. Call it between
 * flushes. */
bool inp_recording_loses_live_file(inp_recording *recording);

/* Ends the chunk, counts what is missing of its segment, and begins the next, which gets what is
 * still in the rings. Call it between flushes. */
void inp_recording_begin_segment(inp_recording *recording, inp_sampler *sampler);

/* Counts what is missing of the earlier segments, for the next commit to tell. Call it between
 * flushes. */
void inp_recording_check_finished(inp_recording *recording);

/* Tries again to make the current segment's file. Call it between flushes. */
void inp_recording_retry_segment(inp_recording *recording);

/* Tries again to make the live file, and returns whether there is one. Call it between flushes. */
bool inp_recording_retry_live_file(inp_recording *recording);

/* Fills in the counters that the segments keep. Any thread may call it. */
void inp_recording_count(const inp_recording *recording, inp_counters *counters);

/* Removes the live file, unless it holds a loss that the segments do not show. */
void inp_recording_close(inp_recording *recording);

#endif
