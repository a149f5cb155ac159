/* How a runtime makes its threads known, and finds what they keep. UNSTABLE: see inprof/runtime.h.
 *
 * Context: anywhere but a signal handler. */
#ifndef INPROF_RUNTIME_THREADS_H
#define INPROF_RUNTIME_THREADS_H

#include "inprof/runtime/capture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Names a thread. `thread_id` is the kernel's, or 0 for the calling thread. */
INPROF_API void inprof_thread_name(int64_t thread_id, inprof_text name);

/* Says which of the runtime's threads a native one is running, until sampling stops; a forked child
 * inherits it. If the runtime reuses threads, a token that differs in more than its lowest bit
 * makes the calling thread count as a new one. False if the sampler has no such thread. */
INPROF_API bool inprof_thread_bind(int64_t thread_id, uintptr_t token);

/* Visits the token of each thread that is bound. It takes no lock, so a collector may call it. */
INPROF_API void inprof_thread_tokens(void (*visit)(uintptr_t token));

/* Gives the range of the loaded file that `address` lies in, or returns false. It does not call the
 * loader. */
INPROF_API bool inprof_module_range(uintptr_t address, inprof_range *range);

/* This is a thread-local word of a loaded file, which has no symbol. */
typedef struct inprof_thread_local {
    unsigned long module;
    unsigned long offset;
} inprof_thread_local;

/* Looks among the thread-locals of the file that `address` lies in. It returns false unless exactly
 * one of the calling thread's `fits`. */
INPROF_API bool inprof_thread_local_find(uintptr_t address,
                                         bool (*fits)(uintptr_t word, void *context), void *context,
                                         inprof_thread_local *found);

/* Returns the address of the calling thread's copy of that word. It may allocate. */
INPROF_API void *inprof_thread_local_address(inprof_thread_local variable);

#ifdef __cplusplus
}
#endif
#endif
