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

/* This is what the handler knows of the running Ruby. */
typedef struct inp_ruby_state {
    /* This is true under a JIT before 3.3, which publishes a frame before it fills it. */
    bool has_early_jit;
    /* This is where the interpreter's code lies. */
    inprof_range libruby;
    /* This is where the C library lies. It is only known under such a JIT. */
    inprof_range libc;

    /* This many handlers may be reading objects. The collector waits for them. */
    _Atomic int readers;
} inp_ruby_state;

/* This is filled in before the first start. */
extern inp_ruby_state inp_ruby;

/* This is the runtime's `thread_memory`. */
extern const size_t inp_ruby_thread_memory;

/* This is the runtime's `capture`, which runs in the signal handler. */
bool inp_ruby_capture(inprof_capture *capture);

/* This is the runtime's `capture_allocation`, which runs in the hook for new objects. */
bool inp_ruby_capture_allocation(inprof_capture *capture);

/* Reads a blocked thread's stack and tags. It runs on the sampler's thread, which must count as a
 * reader and have the blocked one's execution context. */
bool inp_ruby_read_blocked(inprof_capture *capture);

/* Resolves the calling thread's deferred samples, for inprof_deferred_samples_complete. It needs
 * the GVL. */
void inp_ruby_complete(inprof_capture *capture);

#endif
