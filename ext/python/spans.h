/* Tells the sampler where the calling thread's tags change: see "Spans" in inprof/runtime/tags.h.
 * Context: a thread that is attached to the interpreter. */
#ifndef INP_PYTHON_SPANS_H
#define INP_PYTHON_SPANS_H

#include <stdbool.h>

/* Ends the span under way, if that is due. Call it just before the tags are set, and at the end of
 * a task's step. */
void inp_end_span(void);

/* Ends the span if the context has been switched, and returns whether it has. Call it before a
 * coroutine is resumed: a switch then means that a task's step begins. */
bool inp_end_span_if_switched(void);

#endif
