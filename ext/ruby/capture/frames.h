/* Reads a Ruby stack, and gives its frames names. A frame is a method entry or an instruction
 * sequence. Its class cannot be named without the GVL, so the handler gives it a provisional name,
 * and queues it for naming.c to settle. Context: the signal handler, outside GC. */
#ifndef INP_RUBY_CAPTURE_FRAMES_H
#define INP_RUBY_CAPTURE_FRAMES_H

#include <ruby.h>

#include "inprof/name_cache.h"

/* More than fit on a VM stack of the default size. */
enum { INP_MOST_FRAMES = 16384 };

typedef struct inp_frame_buffer {
    int count;
    VALUE frames[INP_MOST_FRAMES]; /* leaf first */
    int lines[INP_MOST_FRAMES];
    VALUE lambdas[INP_MOST_FRAMES]; /* the instructions of a method's lambda, or 0 */
} inp_frame_buffer;

/* Many handlers add at `head`, and publish a slot by storing its frame. One thread takes from
 * `tail`. The collector marks the frames here and in the cache, so none dies or moves while it is
 * known. */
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

extern inp_unnamed_frames inp_unnamed;
extern inprof_name_cache inp_frame_cache;

/* Both may fault. */
bool inp_frames_read(inp_frame_buffer *buffer, VALUE thread, bool is_native);
bool inp_frames_top_is_c_method(void);

/* Gives what Ruby can be asked for the frame's label and place: the block of a method that
 * `define_method` made, and otherwise the frame itself. The other two take that. */
VALUE inp_frames_code_of(VALUE frame);
VALUE inp_frames_file_of(VALUE code);
uint32_t inp_frames_first_line_of(VALUE code);

/* False if a frame could not be named. */
bool inp_frames_add(inprof_capture *capture, const inp_frame_buffer *buffer);

static inline bool inp_frames_are_unnamed(void) {
    return inp_unnamed.head != inp_unnamed.tail;
}

#endif
