/* The stack is read in the handler, except when it cannot be:
 *
 *   - during GC, which moves objects and protects their pages;
 *   - under a JIT before 3.3, unless the thread is in the interpreter or a method written in C;
 *   - if the host has displaced the fault guard, since rb_profile_frames can fault;
 *   - in a Ruby that is built with assertions.
 *
 * Such a sample is deferred, and gets the stack of the thread's next safe point. Its tags are still
 * those of its own instant, because deferred samples are completed before a fiber's tags change.
 * Its innermost line is not, so that is left unknown. */
#include "capture/sample.h"

#include "capture/control_frames.h"
#include "capture/fiber_table.h"
#include "capture/frames.h"
#include "capture/job.h"

/* Exported by every supported version, but not declared in a public header. */
int ruby_thread_has_gvl_p(void);

enum { ORDINARY, COLLECTING };

typedef struct thread_memory {
    VALUE fiber;          /* the current one, or nil if the thread has none yet */
    VALUE deferred_fiber; /* that of the deferred samples */
    bool deferred_without_gvl;
    inp_frame_buffer buffer;
} thread_memory;

inp_ruby_state inp_ruby;
const size_t inp_ruby_thread_memory = sizeof(thread_memory);

/* Before 3.3 a native thread is kept for the next Ruby thread, which may be a Ractor's. */
static bool identify(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    uintptr_t token = inprof_capture_token(capture);
    if (!ruby_native_thread_p() || rb_thread_current() != (token & ~INP_HAS_FIBER)) return false;
    memory->fiber = token & INP_HAS_FIBER ? rb_fiber_current() : Qnil;
    return true;
}

static VALUE thread_of(const inprof_capture *capture) {
    return inprof_capture_token(capture) & ~INP_HAS_FIBER;
}

static bool walk(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    return inp_frames_read(&memory->buffer, thread_of(capture), inprof_capture_is_native(capture));
}

/* Compiled code stores its line before it allocates or blocks, yet 3.3 and 3.4 withhold it. */
static bool walk_calling(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    if (!walk(capture)) return false;
    if (memory->buffer.count > 0 && memory->buffer.lines[0] == 0)
        memory->buffer.lines[0] = inp_control_stored_line(thread_of(capture), 0);
    return true;
}

/* Before 3.3 the hook moves the stored place on by a word, which compiled code has done already. */
static bool walk_allocating(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    VALUE thread = thread_of(capture);
    if (!walk_calling(capture)) return false;
    if (inp_ruby.has_early_jit && !inp_control_is_interpreted(thread) &&
        inp_control_stored_line(thread, 1) != inp_control_stored_line(thread, 0))
        memory->buffer.lines[0] = 0;
    return true;
}

/* Compiled code that a signal stops may have left its stored line long ago. */
static bool walk_interrupted(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    if (!walk(capture)) return false;
    if (inp_control_is_in_compiled_code(capture, thread_of(capture))) memory->buffer.lines[0] = 0;
    return true;
}

static bool is_in_c_method(inprof_capture *capture) {
    (void)capture;
    return inp_frames_top_is_c_method();
}

static bool has_complete_frames(inprof_capture *capture) {
    return inp_control_is_interpreted(thread_of(capture)) || is_in_c_method(capture);
}

/* Whether a thread that has regained the GVL is still in the call that released it. From 3.2 a hook
 * sees to that. On 3.1 another thread may have run the job, and this one gone on to other work. */
static bool is_in_blocking_call(inprof_capture *capture) {
    return RUBY_API_VERSION_CODE >= 30200 || is_in_c_method(capture);
}

static bool holds(inprof_range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

static bool can_walk(inprof_capture *capture) {
    if (INP_RUBY_ASSERTS || !inprof_fault_guard_is_intact()) return false;
    if (!inp_ruby.has_early_jit) return true;
    uintptr_t pc = inprof_capture_pc(capture);
    bool is_outside_jit = holds(inp_ruby.libruby, pc) || holds(inp_ruby.libc, pc) ||
                          inprof_is_in_file(pc) || !ruby_thread_has_gvl_p();
    return is_outside_jit && inprof_capture_guarded(capture, has_complete_frames);
}

static bool add_tags(inprof_capture *capture, VALUE fiber) {
    inprof_tags *tags = NULL;
    if (!NIL_P(fiber) && !inp_fiber_table_find(fiber, &tags)) return false;
    inprof_capture_tags(capture, tags);
    return true;
}

/* The thread has moved on since the samples were deferred, so its innermost line is not theirs. */
static bool add_later_stack(inprof_capture *capture, inp_frame_buffer *stack) {
    int innermost = 0;
    while (innermost < stack->count - 1 &&
           NIL_P(inp_frames_file_of(inp_frames_code_of(stack->frames[innermost]))))
        innermost++;
    int line = stack->lines[innermost];
    stack->lines[innermost] = 0;
    bool whole = inp_frames_add(capture, stack);
    stack->lines[innermost] = line;
    return whole;
}

/* `stack` is NULL if that of the deferred samples' fiber cannot be had. */
static void resolve_deferred(inprof_capture *capture, inp_frame_buffer *stack) {
    static inprof_marker collection = INPROF_MARKER("(garbage collection)");
    static inprof_marker fiber_switch = INPROF_MARKER("(fiber switch)");
    static inprof_marker without_gvl = INPROF_MARKER("(without the GVL)");
    const thread_memory *memory = inprof_capture_memory(capture);
    for (unsigned queue = ORDINARY; queue <= COLLECTING; queue++) {
        if (!inprof_capture_has_deferred(capture, queue)) continue;
        if (queue == COLLECTING)
            inprof_capture_marker(capture, &collection);
        else if (!stack)
            inprof_capture_marker(capture,
                                  memory->deferred_without_gvl ? &without_gvl : &fiber_switch);
        bool has_moved = queue == ORDINARY && !memory->deferred_without_gvl;
        bool whole = !stack ||
                     (has_moved ? add_later_stack(capture, stack) : inp_frames_add(capture, stack));
        inprof_capture_resolve(capture, queue, whole && add_tags(capture, memory->deferred_fiber));
    }
}

/* A thread that gains its root fiber is still on the same one. */
static bool fiber_has_changed(const thread_memory *memory) {
    return memory->deferred_fiber != memory->fiber && !NIL_P(memory->deferred_fiber);
}

static bool sample(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    if (!inprof_capture_guarded(capture, identify)) return true;
    if (fiber_has_changed(memory) || (memory->deferred_without_gvl && ruby_thread_has_gvl_p())) {
        resolve_deferred(capture, NULL);
        memory->deferred_without_gvl = false;
    }

    bool is_collecting = rb_during_gc();
    if (is_collecting || !can_walk(capture) || !inprof_capture_guarded(capture, walk_interrupted)) {
        memory->deferred_fiber = memory->fiber;
        memory->deferred_without_gvl = !ruby_thread_has_gvl_p();
        inprof_capture_defer(capture, is_collecting && !memory->deferred_without_gvl ? COLLECTING
                                                                                     : ORDINARY);
        inp_job_request(capture);
        return true;
    }
    if (memory->buffer.count == 0) return true;
    resolve_deferred(capture, &memory->buffer);
    bool whole = inp_frames_add(capture, &memory->buffer) && add_tags(capture, memory->fiber);
    if (inp_frames_are_unnamed()) inp_job_request(capture);
    return whole;
}

bool inp_ruby_capture(inprof_capture *capture) {
    if (!inprof_capture_token(capture)) return true;
    inp_ruby.readers++;
    bool whole = sample(capture);
    inp_ruby.readers--;
    return whole;
}

static bool read_fiber_and_walk(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    memory->fiber = inprof_capture_token(capture) & INP_HAS_FIBER ? rb_fiber_current() : Qnil;
    return walk_calling(capture);
}

static bool add_stack_and_tags(inprof_capture *capture) {
    const thread_memory *memory = inprof_capture_memory(capture);
    return inp_frames_add(capture, &memory->buffer) && add_tags(capture, memory->fiber);
}

/* Only frames that are known to have been real may go to the collector. */
bool inp_ruby_read_blocked(inprof_capture *capture) {
    return inprof_capture_guarded(capture, read_fiber_and_walk) &&
           inprof_capture_is_still(capture) && add_stack_and_tags(capture);
}

bool inp_ruby_capture_allocation(inprof_capture *capture) {
    if (!inprof_capture_token(capture) || !inprof_capture_guarded(capture, identify)) return true;
    bool whole = inprof_fault_guard_is_intact() &&
                 inprof_capture_guarded(capture, walk_allocating) && add_stack_and_tags(capture);
    if (inp_frames_are_unnamed()) inp_job_request(capture);
    return whole;
}

static void complete(inprof_capture *capture) {
    thread_memory *memory = inprof_capture_memory(capture);
    if (!identify(capture)) return;
    bool has_stack = !fiber_has_changed(memory) && walk(capture) && memory->buffer.count > 0 &&
                     (!memory->deferred_without_gvl || is_in_blocking_call(capture));
    resolve_deferred(capture, has_stack ? &memory->buffer : NULL);
}

void inp_ruby_complete(inprof_capture *capture) {
    inp_ruby.readers++;
    /* On 3.2 a thread regains the GVL before it waits for another Ractor's collection. */
    bool is_collecting = rb_during_gc();
    if (!is_collecting) complete(capture);
    inp_ruby.readers--;
    if (is_collecting || inp_frames_are_unnamed()) inp_job_request(capture);
}
