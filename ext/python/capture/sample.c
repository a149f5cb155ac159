/* The runtime's `capture`: finds the interrupted thread's state, and reads its tags and stack. */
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

bool inp_python_capture(inprof_capture *capture) {
    uintptr_t state = inp_python.is_finalizing() ? 0 : thread_state();
    if (!state) return true;
    if (is_switching_greenlets(capture)) {
        static inprof_marker marker = INPROF_MARKER("(greenlet switch)");
        inprof_capture_marker(capture, &marker);
        return true;
    }
    inprof_tags *tags;
    if (!inp_context_tags(state, &tags) || !inp_walk(capture, state)) return false;
    inprof_capture_tags(capture, tags);
    return true;
}
