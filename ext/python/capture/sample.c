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

/* greenlet swaps the C stack, the context and the frames one after another, so meanwhile the tags
 * may be one greenlet's and the stack another's. That time belongs to neither. */
static void mark_greenlet_switch(inprof_capture *capture) {
    static inprof_marker marker = INPROF_MARKER("(greenlet switch)");
    inprof_capture_forget_frames(capture);
    inprof_capture_marker(capture, &marker);
}

/* greenlet also calls libc and CPython in mid-switch. Once it has moved the stack pointer, the
 * thread's cframe may lie below that. From 3.12 the walk knows the rest of the switch. */
static bool is_switching_greenlets(const inprof_capture *capture, uintptr_t state) {
    uintptr_t pc = inprof_capture_pc(capture), end = inp_python.greenlet_end;
    if (pc < end && pc >= inp_python.greenlet_start) return true;
    return end && inp_python.layout.thread_cframe &&
           inprof_capture_is_below_stack(capture,
                                         inp_word_at(state, inp_python.layout.thread_cframe));
}

static bool read_thread(inprof_capture *capture, inp_copies *from, uintptr_t state) {
    inprof_tags *tags;
    uintptr_t context = inp_word_in(from, state, inp_python.layout.thread_context);
    if (!inp_context_tags(from, context, &tags)) return false;
    inp_chain chain = inp_walk(capture, from, state);
    if (chain == INP_CHAIN_WHOLE) inprof_capture_tags(capture, tags);
    if (chain == INP_CHAIN_SWITCHED_OUT) mark_greenlet_switch(capture);
    return chain != INP_CHAIN_BROKEN;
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
    if (!is_switching_greenlets(capture, state)) return read_thread(capture, NULL, state);
    mark_greenlet_switch(capture);
    return true;
}
