/* Runs inprof's work on a stack of its own, so that it needs next to none of its caller's. A host's
 * thread may have 32 KiB, and a fiber may be near its end. An overflow would crash CPython, and
 * Ruby would jump out of inprof's code with its locks held.
 *
 * Context: anywhere, even in a forked child or in a host's signal handler. Calls may nest. */
#ifndef INP_BASE_SPARE_STACK_H
#define INP_BASE_SPARE_STACK_H

/* Calls `work(context)` on the calling thread, on a stack that no other call is using. The signal
 * mask and errno are left as `work` leaves them.
 *
 * `work` must return, and must not call the interpreter, whose collector and whose checks for
 * overflow know only the thread's stack. If no memory can be mapped, it runs on the thread's. */
void inp_call_on_spare_stack(void (*work)(void *context), void *context);

#endif
