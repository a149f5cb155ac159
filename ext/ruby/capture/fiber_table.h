/* The tags of each fiber that has had any, where the handler can find them without touching an
 * object. Context: the signal handler reads; fibers.c writes. */
#ifndef INP_RUBY_CAPTURE_FIBER_TABLE_H
#define INP_RUBY_CAPTURE_FIBER_TABLE_H

#include <stdatomic.h>

#include "inprof/runtime.h"

/* This holds one fiber's tags, which only its own thread changes or reads. An entry is never freed,
 * only used again, so a reader that loses a race follows good pointers, and learns of it from the
 * bucket's version. */
typedef struct inp_fiber_entry {
    _Atomic uintptr_t fiber;
    inprof_tags *tags;
    struct inp_fiber_entry *_Atomic next;
} inp_fiber_entry;

/* This is a chain of entries. */
typedef struct inp_fiber_bucket {
    _Atomic uint32_t version; /* odd while a writer is in it */
    inp_fiber_entry *_Atomic first;
} inp_fiber_bucket;

/* A bucket's number has this many bits. */
enum { INP_FIBER_BUCKET_BITS = 12 };

/* This is the table. */
extern inp_fiber_bucket inp_fiber_table[1 << INP_FIBER_BUCKET_BITS];

/* Returns the bucket that a fiber belongs in. */
static inline inp_fiber_bucket *inp_fiber_bucket_of(uintptr_t fiber) {
    return &inp_fiber_table[fiber * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INP_FIBER_BUCKET_BITS)];
}

/* Gives the tags of one of the calling thread's fibers. It returns false if a writer was in the
 * way. */
bool inp_fiber_table_find(uintptr_t fiber, inprof_tags **tags);

#endif
