/* An interpreter in miniature, on inprof/runtime.h: each thread has a shadow stack and tags. */
#ifndef TEST_FAKE_RUNTIME_H
#define TEST_FAKE_RUNTIME_H

#include "inprof/runtime.h"

#define FAKE_MAX_DEPTH 2048

typedef struct fake_function {
    const char *name;
    const char *file; /* may be NULL */
    _Atomic inprof_name defined;
} fake_function;

extern const inprof_runtime fake_runtime;

/* All of these act on the calling thread. */
void fake_call(fake_function *function, uint32_t line);
void fake_return(size_t frames);

/* Replaces the tags with one, or with none if `key` is NULL. */
void fake_tag(const char *key, const char *value);

/* While set, the stack is not in a state to be read. */
void fake_refuse(bool refuses);

/* Spins for so much of the thread's CPU time, and returns the nanoseconds that it really took. */
uint64_t fake_burn(double seconds);

/* The same, inside a function of that name. */
uint64_t fake_work(const char *name, double seconds);

#endif
