/* CPython's JIT notes which instruction a frame is at only before a call that may run any code. So
 * the frames below the innermost have their lines, but that one may have an earlier line's.
 * Context: the signal handler. */
#ifndef INP_PYTHON_CAPTURE_JIT_H
#define INP_PYTHON_CAPTURE_JIT_H

#include "capture/interpreter.h"

/* Returns whether the thread is attached. It lets go of the interpreter only within a call that has
 * noted its instruction. */
static inline bool inp_jit_is_attached(uintptr_t state) {
    enum { ATTACHED = 1 };
    return inp_int_at(state, inp_python.layout.thread_attachment) == ATTACHED;
}

/* Returns whether the JIT's code is running the thread's innermost frame, which a thread says from
 * 3.14. */
static inline bool inp_jit_has_executor(uintptr_t state) {
    size_t offset = inp_python.layout.thread_executor;
    return offset && inp_word_at(state, offset) && inp_jit_is_attached(state);
}

/* Returns the same on 3.13, by where the interpreter's call under way will return to. `entry` is
 * the innermost entry into the interpreter, and `stack` the part of the C stack that is in use. */
static inline bool inp_jit_is_called_from(uintptr_t state, uintptr_t entry, inprof_range stack) {
    const inp_jit_calls *calls = &inp_python.jit_calls;
    if (!calls->is_on || !inp_jit_is_attached(state)) return false;
    if (!calls->depth || entry >= stack.end || entry < stack.start) return true;
    if (entry - calls->depth < stack.start) return false;
    uintptr_t address = inp_word_at(entry - calls->depth, 0);
    for (size_t i = 0; i < INP_MOST_JIT_CALLS; i++)
        if (address == calls->return_addresses[i]) return true;
    return false;
}

#endif
