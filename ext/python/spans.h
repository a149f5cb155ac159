/* Tells the sampler where the calling thread's tags change: see "Spans" in inprof/runtime.h.
 * Context: a thread that is attached to the interpreter. */
#ifndef INP_PYTHON_SPANS_H
#define INP_PYTHON_SPANS_H

#include <stdbool.h>

/* Call it just before the tags are set, and at the end of a task's step. */
void inp_end_span(void);

/* A task's step follows a switch of context, and other coroutines run within the span under way.
 * Call it before a coroutine is resumed. If it returns true, that is a step. */
bool inp_end_span_if_switched(void);

#endif
