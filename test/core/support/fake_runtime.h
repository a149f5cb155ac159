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

/* Spins for so long by the wall clock. */
void fake_spin(double seconds);

/* How often the thread has been sampled. A test's own runtime counts with the second. */
uint64_t fake_samples(void);
void fake_count_sample(void);

/* Spins until the thread has been sampled so many more times. */
void fake_await_samples(uint64_t count);

/* Returns just after a sample that brings the thread's weights up to its clock: exactly under the
 * tick's timers, and to within two ticks under perf. Its leaf is "settling". */
void fake_settle(void);

/* Burns for at least so long and for more than ten samples, and ends as fake_settle does. So what
 * it returns is what its samples weigh, however crowded the cores, if it begins settled. */
uint64_t fake_burn_weighed(double seconds);

/* The same, inside a function of that name. */
uint64_t fake_work(const char *name, double seconds);
uint64_t fake_work_weighed(const char *name, double seconds);
void fake_work_sampled(const char *name, uint64_t count);

#endif
