/* Joins the unwinder to a session's rings and to its recording. Context: that of a pass. */
#ifndef INP_RECORDER_NATIVE_FRAMES_H
#define INP_RECORDER_NATIVE_FRAMES_H

#include "live/encoder.h"
#include "threads/slots.h"

/* Set `slots`, and zero the rest. */
typedef struct inp_native_frames {
    const inp_slots *slots;
    inp_buffer rings; /* inp_copy_ring *, by number */
} inp_native_frames;

inp_stack_merger inp_native_frames_merger(inp_native_frames *frames);
void inp_native_frames_free(inp_native_frames *frames);

/* For each thread's copies, at that rate. */
size_t inp_native_ring_capacity(uint32_t rate);

#endif
