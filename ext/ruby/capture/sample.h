/* Takes a sample of a Ruby thread. Context: each declaration says. */
#ifndef INP_RUBY_CAPTURE_SAMPLE_H
#define INP_RUBY_CAPTURE_SAMPLE_H

#include <ruby.h>
#include <stdatomic.h>

#include "inprof/runtime.h"

/* A native thread's token is the Thread that it runs, which the sampler thereby keeps alive and in
 * place. This bit says that its root fiber exists: asking for the current fiber would otherwise
 * allocate it. */
#define INP_HAS_FIBER ((uintptr_t)1)

/* A Ruby with assertions aborts where another would fault, and no guard can undo that.
 * --enable-yjit=dev says so in Ruby's headers; extconf.rb looks at its compiler's flags. */
#ifndef INP_RUBY_ASSERTS
#define INP_RUBY_ASSERTS RUBY_DEBUG
#endif

typedef struct inp_ruby_state {
    /* Set before each start. Under a JIT before 3.3, a frame is published before it is filled. */
    bool has_early_jit;
    inprof_range libruby;
    inprof_range libc;

    /* Handlers that may be reading objects, for the collector to wait for. */
    _Atomic int readers;
} inp_ruby_state;

extern inp_ruby_state inp_ruby;
extern const size_t inp_ruby_thread_memory;

/* The signal handler. */
bool inp_ruby_capture(inprof_capture *capture);

/* From the hook for new objects. */
bool inp_ruby_capture_allocation(inprof_capture *capture);

/* The drain thread, as a reader, with the blocked thread's execution context. */
bool inp_ruby_read_blocked(inprof_capture *capture);

/* For inprof_deferred_samples_complete, with the GVL. */
void inp_ruby_complete(inprof_capture *capture);

#endif
