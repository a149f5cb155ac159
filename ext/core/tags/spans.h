/* Times the spans between changes of tags, for capture/tag_accounts.h. inprof/runtime.h declares
 * the calls that a runtime makes. Context: anywhere but a signal handler. */
#ifndef INP_TAGS_SPANS_H
#define INP_TAGS_SPANS_H

#include "timers/capture/timer_signal.h"

/* Turns the timing on if the plan's timer needs it, and otherwise off. `plan` may be NULL. */
void inp_spans_follow(const inp_timer_plan *plan);

#endif
