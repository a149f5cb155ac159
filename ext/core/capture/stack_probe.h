/* Keeps an overflow of the host's stack out of the core's critical sections. Ruby recovers from an
 * overflow by a long jump, which would leave a lock held or the sampler borrowed for ever. So a
 * call that a binding makes on the host's stack first checks that there is room for all of it.
 * Context: each declaration says. */
#ifndef INP_CAPTURE_STACK_PROBE_H
#define INP_CAPTURE_STACK_PROBE_H

#include <stdbool.h>

#include "base/spare_stack.h"

/* Turns probing on, for good. The fault guard calls it once it is installed. */
void inp_stack_probe_enable(void);

/* Returns false if the stack has too little room for a call into the core, with the runtime's
 * capture. It takes a few loads and raises no overflow in the host. It is always true in a host
 * without the fault guard. Call it anywhere but in a signal handler. */
bool inp_stack_has_room(void);

/* Tells whether a fault is the probe's, and if so makes that return false. The fault guard calls it
 * with its signal's context. */
bool inp_stack_probe_recover(void *context);

/* Calls `work(context)` in place if the stack has room, and otherwise on a spare stack. So `work`
 * must not call the interpreter. Call it anywhere but in a signal handler. */
static inline void inp_call_with_stack_room(void (*work)(void *context), void *context) {
    if (inp_stack_has_room())
        work(context);
    else
        inp_call_on_spare_stack(work, context);
}

#endif
