/* Finds out whether this Ruby lays out its private structures as capture/internals.h has them. */
#include "binding.h"

#include <dlfcn.h>
#include <ruby/debug.h>

#include "capture/control_frames.h"

enum { WORDS_SEARCHED = 16 };

/* It is the one that the thread points to, and that points back. Its top frame is in its stack. */
static bool is_context(uintptr_t word, const uintptr_t *thread) {
    union {
        uintptr_t words[WORDS_SEARCHED];
        inp_context context;
    } copy;
    if (word == (uintptr_t)thread || !inprof_guarded_read(&copy, word, sizeof copy)) return false;
    size_t back = 0;
    while (back < WORDS_SEARCHED && copy.words[back] != (uintptr_t)thread)
        back++;
    uintptr_t stack = (uintptr_t)copy.context.stack, top = (uintptr_t)copy.context.top;
    return back < WORDS_SEARCHED && top > stack && copy.context.stack_size <= UINT32_MAX &&
           top - stack <= copy.context.stack_size * sizeof(VALUE);
}

static size_t find_context_index(void) {
    const uintptr_t *thread = RTYPEDDATA_DATA(rb_thread_current());
    for (size_t index = 1; index < WORDS_SEARCHED; index++)
        if (is_context(thread[index], thread)) return index;
    return 0;
}

/* `top` is a method of this extension's, so its function lies near this one. */
static bool fits_method(VALUE top) {
    const uintptr_t here = (uintptr_t)fits_method, near = 16 << 20;
    const inp_method_entry *entry = (const inp_method_entry *)top;
    inp_method_definition copy;
    return inp_kind_of(top) == INP_METHOD_ENTRY &&
           inprof_guarded_read(&copy, (uintptr_t)entry->definition, sizeof copy) &&
           inp_body_of(top, INP_WRITTEN_IN_C) - here + near < 2 * near;
}

/* Says whether the frame's environment can be read, and has that method. */
static bool has_method(const inp_control_frame *frame, VALUE method) {
    VALUE found;
    return inprof_guarded_read(&found, (uintptr_t)(frame->environment + INP_METHOD_OF_ENVIRONMENT),
                               sizeof found) &&
           found == method;
}

/* A wrong size of frame would put neither the caller's `sp` nor the stack's end where it is. */
static bool fits_control_frames(VALUE top) {
    const inp_context *context = inp_context_of(rb_thread_current());
    if (!context || ((const inp_method_entry *)top)->name != rb_frame_callee()) return false;
    size_t size = (uintptr_t)(context->stack + context->stack_size) - (uintptr_t)context->top;
    return size % sizeof(inp_control_frame) == 0 && size > sizeof(inp_control_frame) &&
           has_method(context->top, top) && context->top[1].sp >= context->stack &&
           context->top[1].sp <= context->top->sp;
}

void inp_layout_check(void) {
    VALUE top;
    inp_control.context_index = find_context_index();
    inp_control.zjit_entry = dlsym(RTLD_DEFAULT, "rb_zjit_entry");
    *(void **)&inp_control.line_before = dlsym(RTLD_DEFAULT, "rb_iseq_line_no");
    inp_control.knows_methods = rb_profile_frames(0, 1, &top, NULL) == 1 && fits_method(top);
    inp_control.knows_frames = inp_control.knows_methods && fits_control_frames(top);
}
