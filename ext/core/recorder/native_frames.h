/* Joins the unwinder to a session's rings and to its recording.
 * Context: the drain thread, or whichever thread makes its passes. */
#ifndef INP_RECORDER_NATIVE_FRAMES_H
#define INP_RECORDER_NATIVE_FRAMES_H

#include "live/encoder.h"
#include "threads/slots.h"

/* This finds the stack copy of each sample. Set `slots`, and zero the rest. */
typedef struct inp_native_frames {
    const inp_slots *slots;
    inp_buffer rings; /* This holds a pointer to each inp_copy_ring, by its number. */
} inp_native_frames;

/* Returns the functions by which an encoder merges native frames into a sample's stack. */
inp_stack_merger inp_native_frames_merger(inp_native_frames *frames);

/* Frees the list of rings. */
void inp_native_frames_free(inp_native_frames *frames);

/* Returns the bytes that each thread needs for its stack copies at that rate. */
size_t inp_native_ring_capacity(uint32_t rate);

#endif
