#include "binding.h"

#include "capture/context.h"
#include "spans.h"

/* A switch of context changes the tags unannounced, but the interpreter counts them all. */
static _Thread_local uint64_t known_switches;

void inp_end_span(void) {
    if (!inprof_spans_are_timed()) return;
    const PyThreadState *state = PyThreadState_Get();
    bool is_whole = state->context_ver == known_switches;
    known_switches = state->context_ver;
    inprof_tags *tags;
    if (inprof_span_is_due() && inp_context_tags(NULL, (uintptr_t)state->context, &tags))
        inprof_span_end(tags, is_whole);
}

bool inp_end_span_if_switched(void) {
    if (!inprof_spans_are_timed() || PyThreadState_Get()->context_ver == known_switches)
        return false;
    inp_end_span();
    return true;
}
