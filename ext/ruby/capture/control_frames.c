#include "capture/control_frames.h"

#include <ruby/debug.h>

inp_control_layout inp_control;

const inp_context *inp_context_of(VALUE thread) {
    if (!thread || !inp_control.context_index) return NULL;
    const inp_context *const *words = RTYPEDDATA_DATA(thread);
    const inp_context *context = words[inp_control.context_index];
    return context && context->stack ? context : NULL;
}

static bool runs_ruby(const inp_control_frame *frame) {
    return !(*frame->environment & INP_IS_NOT_RUBY) && frame->pc;
}

enum { MOST_NESTING = 256 };

static const VALUE *outer_environment(const VALUE *environment) {
    enum { TAG_BITS = 3 };
    return (const VALUE *)(environment[INP_OUTER_ENVIRONMENT] & ~(VALUE)TAG_BITS);
}

/* Gives the method that the frame's code belongs to, or 0. A block's is in an outer environment. */
static VALUE method_of(const inp_control_frame *frame) {
    const VALUE *environment = frame->environment;
    for (int depth = 0; depth < MOST_NESTING; depth++) {
        VALUE method = environment[INP_METHOD_OF_ENVIRONMENT];
        if (inp_kind_of(method) == INP_SPECIAL_VARIABLES) method = ((const VALUE *)method)[1];
        if (inp_kind_of(method) == INP_METHOD_ENTRY) return method;
        if (*environment & INP_IS_OUTERMOST) break;
        environment = outer_environment(environment);
    }
    return 0;
}

/* Gives the frame's instructions if they are a lambda of `method`, or a block within one. A lambda
 * is called apart from its method, so it is a function of its own. */
static VALUE lambda_of(VALUE method, const inp_control_frame *frame) {
    const VALUE *environment = frame->environment;
    for (int depth = 0; depth < MOST_NESTING; depth++) {
        if (*environment & (INP_IS_OUTERMOST | INP_IS_BLOCK_AS_METHOD)) break;
        if (*environment & INP_IS_LAMBDA)
            return inp_kind_of(frame->instructions) == INP_INSTRUCTIONS &&
                           method_of(frame) == method
                       ? frame->instructions
                       : 0;
        environment = outer_environment(environment);
    }
    return 0;
}

/* Ruby interns paths. Only evaluated text, such as a template, has another than its method. */
static bool share_file(VALUE instructions, VALUE other) {
    return instructions == other ||
           rb_profile_frame_path(instructions) == rb_profile_frame_path(other);
}

/* `told` is what Ruby gave for the frame. It stands if the two turn out not to belong together. */
static VALUE corrected(VALUE told, const inp_control_frame *frame) {
    VALUE running = frame->instructions, body = inp_body_of(told, INP_WRITTEN_IN_RUBY);
    if (running == body || inp_kind_of(running) != INP_INSTRUCTIONS) return told;
    if (body) return share_file(running, body) || method_of(frame) != told ? told : running;
    VALUE method = running == told ? method_of(frame) : 0, block = inp_block_of(method);
    return block && share_file(running, block) ? method : told;
}

void inp_control_correct_frames(inp_frame_buffer *buffer, VALUE thread) {
    const inp_context *context = inp_control.knows_frames ? inp_context_of(thread) : NULL;
    if (!context) return;
    const inp_control_frame *frame = context->top,
                            *end =
                                (const inp_control_frame *)(context->stack + context->stack_size);
    for (int i = 0; frame && i < buffer->count; i++) {
        if (inp_body_of(buffer->frames[i], INP_WRITTEN_IN_C)) continue;
        while (frame < end && !runs_ruby(frame))
            frame++;
        if (frame >= end) return;
        buffer->frames[i] = corrected(buffer->frames[i], frame);
        buffer->lambdas[i] = lambda_of(buffer->frames[i], frame++);
    }
}

/* Gives the thread's context if its innermost frame is Ruby code, and otherwise NULL. */
static const inp_context *context_in_ruby(VALUE thread) {
    const inp_context *context = inp_control.knows_frames ? inp_context_of(thread) : NULL;
    return context && context->top && runs_ruby(context->top) ? context : NULL;
}

bool inp_control_is_interpreted(VALUE thread) {
    const inp_context *context = context_in_ruby(thread);
    return context && !context->top->jit_return;
}

int inp_control_stored_line(VALUE thread, size_t words_back) {
    const inp_context *context = context_in_ruby(thread);
    VALUE running = context ? context->top->instructions : 0;
    if (!inp_control.line_before || inp_kind_of(running) != INP_INSTRUCTIONS) return 0;
    const inp_instructions *code = (const inp_instructions *)running;
    size_t next =
        ((uintptr_t)context->top->pc - (uintptr_t)code->body->start) / sizeof(VALUE) - words_back;
    return next > 0 && next <= code->body->size ? (int)inp_control.line_before(running, next - 1)
                                                : 0;
}

/* ZJIT leaves no mark on a frame. So either the signal is in its code, or in a helper that returns
 * there: the interpreter cannot lie in between, since entering that sets a new tag. A dead return
 * address among a helper's variables only costs a line that could have been known. */
static bool is_in_zjit(const inprof_capture *capture, const inp_context *context) {
    /* Helpers that go deeper than this may raise or allocate, so the line is stored for them. */
    enum { MOST_WORDS = 256, CODE_SIZE = 64 << 20, PAGE_SIZE = 4096 };
    uintptr_t entry = inp_control.zjit_entry ? *inp_control.zjit_entry : 0;
    if (!entry) return false;
    uintptr_t code = entry - entry % PAGE_SIZE;
    if (inprof_capture_pc(capture) - code < CODE_SIZE) return true;
    const VALUE *word = (const VALUE *)inprof_capture_stack(capture).start;
#if !defined(__x86_64__)
    word = NULL; /* a helper's return address may be in a register */
#endif
    if (!word) return true;
    for (int i = 0; i < MOST_WORDS && word + i < context->tag; i++)
        if (word[i] - code < CODE_SIZE) return true;
    return false;
}

bool inp_control_is_in_compiled_code(const inprof_capture *capture, VALUE thread) {
    const inp_context *context = context_in_ruby(thread);
    if (!context) return false;
    if (context->top->jit_return) return true;
    VALUE type = *context->top->environment & INP_FRAME_TYPE_BITS;
    /* Other code runs once, and so is never compiled. */
    return (type == INP_FRAME_OF_METHOD || type == INP_FRAME_OF_BLOCK) &&
           is_in_zjit(capture, context);
}
