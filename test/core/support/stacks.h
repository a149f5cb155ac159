/* Profiles of several processes and threads, made a stack at a time. Context: a cmocka test. */
#ifndef TEST_SUPPORT_STACKS_H
#define TEST_SUPPORT_STACKS_H

#include "profiles.h"

/* Samples of 10 ms. */
typedef struct stacks_entry {
    const char *frames; /* as in made_stack; empty for a native thread */
    int count;
    int pid;
    int thread;              /* added to the pid for its id, so 0 is the main thread */
    const char *thread_name; /* or NULL */
    const char *tags;        /* "key=value,...", or NULL */
    const char *runtime;     /* or NULL */
} stacks_entry;

/* Adds to a profile that is not finished, and gives the function of the stack's leaf. */
uint32_t stacks_add(inprof_profile *profile, stacks_entry entry);

/* A finished profile. The list ends at a zeroed item. */
inprof_profile *stacks_profile(const stacks_entry *entries);

#endif
