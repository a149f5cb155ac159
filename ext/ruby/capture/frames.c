#include "capture/frames.h"

#include <ruby/debug.h>
#include <ruby/version.h>

#include "capture/control_frames.h"

inp_unnamed_frames inp_unnamed;
inprof_name_cache inp_frame_cache;

/* Ruby aborts if it is asked about anything else, and so would the collector. */
static bool is_frame(VALUE object) {
    return inp_kind_of(object) == INP_METHOD_ENTRY || inp_kind_of(object) == INP_INSTRUCTIONS;
}

/* 0 unless the frame is a method that is written in C. */
static uintptr_t function_of(VALUE frame) {
    return inp_body_of(frame, INP_WRITTEN_IN_C);
}

bool inp_frames_top_is_c_method(void) {
    VALUE top;
    return rb_profile_frames(0, 1, &top, NULL) == 1 && is_frame(top) &&
           NIL_P(rb_profile_frame_path(top));
}

/* Older versions report the placeholder that lies below the main script: a <main> with no line. */
static bool ends_in_placeholder(const inp_frame_buffer *buffer) {
    if (RUBY_API_VERSION_CODE >= 30300 || buffer->count == 0) return false;
    int last = buffer->count - 1;
    return buffer->lines[last] == 0 && !NIL_P(rb_profile_frame_path(buffer->frames[last])) &&
           NIL_P(rb_profile_frame_method_name(buffer->frames[last]));
}

bool inp_frames_read(inp_frame_buffer *buffer, VALUE thread, bool is_native) {
    buffer->count = rb_profile_frames(0, INP_MOST_FRAMES, buffer->frames, buffer->lines);
    for (int i = 0; i < buffer->count; i++) {
        if (!is_frame(buffer->frames[i])) return false;
        buffer->lambdas[i] = 0;
    }
    /* Their definitions are read here, under the guard, so that inp_frames_add can rely on them. */
    for (int i = 0; is_native && inp_control.knows_methods && i < buffer->count; i++) {
        volatile uintptr_t function = function_of(buffer->frames[i]);
        (void)function;
    }
    buffer->count -= ends_in_placeholder(buffer);
    inp_control_correct_frames(buffer, thread);
    return true;
}

VALUE inp_frames_code_of(VALUE frame) {
    VALUE block = inp_control.knows_frames ? inp_block_of(frame) : 0;
    return block ? block : frame;
}

/* Asked for the absolute path of a C method, Ruby would make a string. */
VALUE inp_frames_file_of(VALUE code) {
    VALUE path = rb_profile_frame_path(code);
    VALUE absolute = NIL_P(path) ? Qnil : rb_profile_frame_absolute_path(code);
    return NIL_P(absolute) ? path : absolute;
}

uint32_t inp_frames_first_line_of(VALUE code) {
    VALUE line = rb_profile_frame_first_lineno(code);
    return RB_FIXNUM_P(line) && RB_FIX2LONG(line) > 0 ? (uint32_t)RB_FIX2LONG(line) : 0;
}

static inprof_text text_of(VALUE string, size_t most) {
    if (NIL_P(string) || !RB_TYPE_P(string, RUBY_T_STRING)) return (inprof_text){0};
    size_t size = (size_t)RSTRING_LEN(string);
    return (inprof_text){RSTRING_PTR(string), size < most ? size : most};
}

/* This only reads fields. The name stands if the process is killed before it is settled. */
static inprof_name define_provisional(inprof_capture *capture, VALUE frame, uint32_t first_line) {
    static const char in_c[] = "(C method)", of_block[] = "(define_method)";
    VALUE code = inp_frames_code_of(frame);
    inprof_text label = code == frame ? text_of(rb_profile_frame_label(code), INPROF_MAX_NAME_SIZE)
                                      : (inprof_text){of_block, sizeof of_block - 1};
    return inprof_capture_define_provisional(
        capture, label.size ? label : (inprof_text){in_c, sizeof in_c - 1},
        text_of(inp_frames_file_of(code), INPROF_MAX_FILE_SIZE), first_line);
}

static bool queue(VALUE frame, inprof_name name, uint32_t first_line) {
    enum { MOST_ATTEMPTS = 64 };
    size_t head = inp_unnamed.head;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (inp_unnamed.is_closed || head >= inp_unnamed.tail + INP_MOST_FRAMES) break;
        if (!atomic_compare_exchange_strong(&inp_unnamed.head, &head, head + 1)) continue;
        inp_unnamed.slots[head % INP_MOST_FRAMES].name = name;
        inp_unnamed.slots[head % INP_MOST_FRAMES].first_line = first_line;
        inp_unnamed.slots[head % INP_MOST_FRAMES].frame = frame;
        return true;
    }
    return false;
}

bool inp_frames_add(inprof_capture *capture, const inp_frame_buffer *buffer) {
    static inprof_marker truncation = INPROF_MARKER("(truncated)");
    inprof_name oldest = inprof_capture_oldest_name(capture);
    bool tells_functions = inp_control.knows_methods && inprof_capture_is_native(capture);
    for (int i = 0; i < buffer->count; i++) {
        VALUE frame = buffer->frames[i];
        if (tells_functions && function_of(frame))
            inprof_capture_callee(capture, function_of(frame));
        inprof_cached known;
        VALUE lambda = buffer->lambdas[i], key = lambda ? lambda : frame;
        if (!inprof_cache_find(&inp_frame_cache, key, frame, &known) || known.name < oldest) {
            uint32_t first_line = inp_frames_first_line_of(inp_frames_code_of(key));
            known = (inprof_cached){.name = define_provisional(capture, frame, first_line)};
            if (!known.name || !queue(frame, known.name, first_line)) return false;
            inprof_cache_add(&inp_frame_cache, key, frame, &known);
        }
        inprof_capture_frame(capture, known.name,
                             buffer->lines[i] > 0 ? (uint32_t)buffer->lines[i] : 0);
    }
    if (buffer->count == INP_MOST_FRAMES) inprof_capture_marker(capture, &truncation);
    return true;
}
