/* The tags that blocks have given to every thread of the process. They lie beneath a thread's
 * own.
 * Context: any, a signal handler included, while the sampler is borrowed. */
#ifndef INP_CAPTURE_PROCESS_TAGS_H
#define INP_CAPTURE_PROCESS_TAGS_H

#include "capture/capture_state.h"

/* This is one state of those tags. Nothing in it changes once it is published, but for the name of
 * its tags. */
typedef struct inp_process_layer {
    inprof_tags *tags;
    int64_t since; /* It was published then, in microseconds since the Unix epoch. */
    struct inp_process_layer *next_retired; /* Only threads/process_tags.c uses it. */
} inp_process_layer;

/* This is the layer in force, or NULL outside all blocks. A layer is freed once it has been taken
 * out of here and the sampler has been seen to have no user. */
extern inp_process_layer *_Atomic inp_current_process_layer;

/* This grows after each change of the layer, so that a wait can be ended there. It may be read
 * without borrowing the sampler. */
extern _Atomic uint32_t inp_process_tags_version;

/* Lays the tags that the capture has been given over those of the layer. */
void inp_capture_add_process_tags(inprof_capture *capture, const inp_process_layer *layer);

#endif
