/* The runtime's captures: each finds a thread's state, and reads its tags and stack. */
#include <unistd.h>

#include "capture/context.h"
#include "capture/interpreter.h"
#include "capture/walk.h"

inp_interpreter inp_python;

static uintptr_t thread_state(void) {
    if (inp_python.get_state) return (uintptr_t)inp_python.get_state();
    uintptr_t cell = inp_python.state_offset
                         ? (uintptr_t)pthread_self() + (uintptr_t)inp_python.state_offset
                         : (uintptr_t)pthread_getspecific(inp_python.state_key);
    return cell ? inp_word_at(cell, 0) : 0;
}

/* greenlet swaps the context and the frames one store after another, so while its code runs the
 * tags may be one greenlet's and the stack another's. That time belongs to neither. */
static bool is_switching_greenlets(const inprof_capture *capture) {
    uintptr_t pc = inprof_capture_pc(capture);
    return pc < inp_python.greenlet_end && pc >= inp_python.greenlet_start;
}

static bool read_thread(inprof_capture *capture, inp_copies *from, uintptr_t state) {
    inprof_tags *tags;
    uintptr_t context = inp_word_in(from, state, inp_python.layout.thread_context);
    if (!inp_context_tags(from, context, &tags) || !inp_walk(capture, from, state)) return false;
    inprof_capture_tags(capture, tags);
    return true;
}

/* A native thread's state is freed when it leaves Python, and may have gone to another since. */
static bool is_threads_own(inprof_capture *capture, inp_copies *from, uintptr_t state) {
    int64_t id = inprof_capture_thread_id(capture);
    return (int64_t)inp_word_in(from, state, inp_python.layout.thread_native_id) == id ||
           id == getpid(); /* a fork from C leaves the old id there */
}

bool inp_python_capture_blocked(inprof_capture *capture) {
    static inp_copies copies;
    uintptr_t state = inprof_capture_token(capture);
    inp_copies_begin(&copies, capture);
    if (!state || !is_threads_own(capture, &copies, state)) return true;
    return read_thread(capture, &copies, state) && !copies.has_failed;
}

bool inp_python_capture(inprof_capture *capture) {
    uintptr_t state = inp_python.is_finalizing() ? 0 : thread_state();
    if (!state) return true;
    if (is_switching_greenlets(capture)) {
        static inprof_marker marker = INPROF_MARKER("(greenlet switch)");
        inprof_capture_marker(capture, &marker);
        return true;
    }
    return read_thread(capture, NULL, state);
}
