/* Interleaves native frames with interpreted ones, and leaves out the native frames of the
 * interpreter itself. Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_MERGE_STACKS_H
#define INP_NATIVE_MERGE_STACKS_H

#include "live/capture/ring.h"
#include "native/walk.h"

/* This holds the inputs and the output of one merge. All stacks are leaf first. */
typedef struct inp_merged_stack {
    const inp_walk *walk;
    const inp_native_frame *native;
    size_t native_count;
    bool is_whole; /* The walk reached the root. */
    const inp_frame *interpreted;
    size_t interpreted_count;
    /* This receives inp_frames. A `function` that is no inp_name_ref is a location's number. */
    inp_buffer *out;

    size_t written; /* This counts the interpreted frames in `out`, and begins at 0. */
} inp_merged_stack;

/* Appends the merged frames to `merge->out`. */
void inp_merge_stacks(inp_merged_stack *merge);

#endif
