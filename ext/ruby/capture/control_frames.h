/* Corrects what rb_profile_frames tells, from the control frames that it has walked. It takes a
 * method of `define_method` for a bare block, evaluated text for the method that it is bound to,
 * and a line that compiled code has long left for the current one.
 * Context: the signal handler, outside GC and under the fault guard, unless a declaration says. */
#ifndef INP_RUBY_CAPTURE_CONTROL_FRAMES_H
#define INP_RUBY_CAPTURE_CONTROL_FRAMES_H

#include "capture/frames.h"
#include "capture/internals.h"

/* This is what has been learned of this Ruby's private structures. */
typedef struct inp_control_layout {
    size_t context_index; /* among the words of a thread's private struct; 0 if it is not known */
    bool knows_methods;   /* method entries have passed their check */
    bool knows_frames;    /* so have control frames */
    /* ZJIT stores the address of its first code here once it is on. NULL in a Ruby without it. */
    const volatile uintptr_t *zjit_entry;
    /* Ruby gives the line before a position in some instructions. NULL if it hides this. */
    unsigned (*line_before)(VALUE instructions, size_t position);
} inp_control_layout;

/* layout.c fills this in before the first start. */
extern inp_control_layout inp_control;

/* Returns the execution context of the thread's current fiber, or NULL if the thread has ended or
 * that is not known. */
const inp_context *inp_context_of(VALUE thread);

/* Puts the right method or instructions in the place of each frame that has the wrong one, and
 * notes the lambdas. */
void inp_control_correct_frames(inp_frame_buffer *buffer, VALUE thread);

/* Says whether the thread's innermost frame is Ruby code that YJIT has had no part in. */
bool inp_control_is_interpreted(VALUE thread);

/* Gives the line of the place that the innermost frame last stored, less this many words of
 * instructions. 0 if that frame is no Ruby code. */
int inp_control_stored_line(VALUE thread, size_t words_back);

/* Says whether a signal has caught compiled code running the thread's innermost frame. Such code
 * stores its place only when it calls out, so the frame's line is that of some earlier call. */
bool inp_control_is_in_compiled_code(const inprof_capture *capture, VALUE thread);

#endif
