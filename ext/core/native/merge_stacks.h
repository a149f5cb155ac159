/* Puts native frames in their places between the interpreter's, and folds its plumbing away.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_MERGE_STACKS_H
#define INP_NATIVE_MERGE_STACKS_H

#include "live/capture/ring.h"
#include "native/walk.h"

/* All stacks are leaf first. */
typedef struct inp_merged_stack {
    const inp_walk *walk;
    const inp_native_frame *native;
    size_t native_count;
    bool is_whole; /* the walk reached the root */
    const inp_frame *interpreted;
    size_t interpreted_count;
    inp_buffer *out; /* inp_frame, in which a function that is no inp_name_ref is a place */

    size_t written; /* of the interpreter's frames */
} inp_merged_stack;

void inp_merge_stacks(inp_merged_stack *merge);

#endif
