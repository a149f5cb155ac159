/* Wall mode: takes a sample of a blocked thread. Ruby's calls for the stack and the fiber look at
 * the caller's execution context, which is a thread-local. So for their length, the drain thread
 * puts the blocked thread's there. They only read, and do so under the fault guard. */
#include "binding.h"

#include "capture/control_frames.h"
#include "capture/sample.h"

static inprof_thread_local current_context;

static bool is_context(uintptr_t word, void *thread) {
    return word && word == (uintptr_t)inp_context_of((VALUE)thread);
}

/* A thread that has ended has given its stack back. */
static bool borrow_context(inprof_capture *capture) {
    const inp_context *context = inp_context_of(inprof_capture_token(capture) & ~INP_HAS_FIBER);
    if (!context) return false;
    *(const void **)inprof_thread_local_address(current_context) = context;
    return true;
}

static bool capture_blocked(inprof_capture *capture) {
    if (!inprof_capture_token(capture)) { /* Ruby's timer thread would dilute every share */
        if (inprof_capture_began_in(capture, inp_ruby.libruby)) inprof_capture_dismiss(capture);
        return true;
    }
    if (!inprof_fault_guard_is_intact() ||
        (inp_ruby.has_early_jit && !inprof_capture_is_asleep(capture)))
        return false;
    const void **slot = (const void **)inprof_thread_local_address(current_context);
    inp_ruby.readers++;
    bool whole = !rb_during_gc();
    if (whole && inprof_capture_guarded(capture, borrow_context))
        whole = inp_ruby_read_blocked(capture);
    else if (whole)
        inprof_capture_dismiss(capture);
    inp_ruby.readers--;
    *slot = NULL;
    return whole;
}

void inp_blocked_prepare(inprof_runtime *runtime) {
    if (INP_RUBY_ASSERTS ||
        !inprof_thread_local_find(runtime->interpreter, is_context, (void *)rb_thread_current(),
                                  &current_context)) {
        runtime->wall_caveat =
            "this Ruby's threads cannot be read while they are blocked, so waits "
            "are shown as (native thread)";
        return;
    }
    runtime->capture_blocked = capture_blocked;
    if (!inp_gvl_describe(runtime))
        runtime->wall_caveat = "the GVL was not found, so `lock` is counted as `waiting`";
    if (inp_threads_are_shared())
        runtime->wall_caveat =
            "under RUBY_MN_THREADS=1, the waits of all threads but the main one are not seen";
}
