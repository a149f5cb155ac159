/* Reads a Ruby stack, and gives its frames names. A frame is a method entry or an instruction
 * sequence. Its class cannot be named without the GVL, so the handler gives it a provisional name,
 * and queues it for naming.c to settle. Context: the signal handler, outside GC. */
#ifndef INP_RUBY_CAPTURE_FRAMES_H
#define INP_RUBY_CAPTURE_FRAMES_H

#include <ruby.h>

#include "inprof/name_cache.h"

/* This is more frames than fit on a VM stack of the default size. */
enum { INP_MOST_FRAMES = 16384 };

/* This is one stack as it has been read. */
typedef struct inp_frame_buffer {
    int count;
    VALUE frames[INP_MOST_FRAMES]; /* leaf first */
    int lines[INP_MOST_FRAMES];
    VALUE lambdas[INP_MOST_FRAMES]; /* the instructions of a method's lambda, or 0 */
} inp_frame_buffer;

/* This is a queue of frames that have provisional names. Many handlers add at `head`, and publish a
 * slot by storing its frame. One thread takes from `tail`. The collector marks the frames here and
 * in the cache, so none dies or moves while it is known. */
typedef struct inp_unnamed_frames {
    _Atomic size_t head;
    _Atomic size_t tail;
    struct {
        _Atomic VALUE frame;
        inprof_name name;
        uint32_t first_line;
    } slots[INP_MOST_FRAMES];
    atomic_bool is_closed; /* sampling is ending, and no more will be settled */
} inp_unnamed_frames;

/* This is the one queue. */
extern inp_unnamed_frames inp_unnamed;

/* This cache has the names of frames. */
extern inprof_name_cache inp_frame_cache;

/* Reads the calling thread's stack into the buffer. It may fault. */
bool inp_frames_read(inp_frame_buffer *buffer, VALUE thread, bool is_native);

/* Returns whether the innermost frame is a method that is written in C. It may fault. */
bool inp_frames_top_is_c_method(void);

/* Returns what Ruby can be asked for the frame's label and place: the block of a method that
 * `define_method` made, and otherwise the frame itself. */
VALUE inp_frames_code_of(VALUE frame);

/* Returns the file of what inp_frames_code_of gave, or nil. */
VALUE inp_frames_file_of(VALUE code);

/* Returns the first line of what inp_frames_code_of gave, or 0. */
uint32_t inp_frames_first_line_of(VALUE code);

/* Adds the buffer's frames to the sample. It returns false if one could not be named. */
bool inp_frames_add(inprof_capture *capture, const inp_frame_buffer *buffer);

/* Returns whether any frame waits in the queue. */
static inline bool inp_frames_are_unnamed(void) {
    return inp_unnamed.head != inp_unnamed.tail;
}

#endif
