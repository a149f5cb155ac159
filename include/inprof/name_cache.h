/* The names of an interpreter's functions by their addresses, so that a frame costs one look-up and
 * no read of its object. The runtime must see to it that an entry goes before its address is used
 * again. UNSTABLE, as runtime.h is, and for C alone.
 *
 * Context: any, a signal handler included. No thread ever waits for another. */
#ifndef INPROF_NAME_CACHE_H
#define INPROF_NAME_CACHE_H

#include <stdatomic.h>

#include "runtime.h"

/* The cache has 2 to the power of SET_BITS sets of WAYS entries, each of which keeps FACTS numbers.
 */
enum { INPROF_CACHE_WAYS = 4, INPROF_CACHE_SET_BITS = 11, INPROF_CACHE_FACTS = 3 };

/* This is what the cache keeps of one function. */
typedef struct inprof_cached {
    inprof_name name;
    uint32_t facts[INPROF_CACHE_FACTS]; /* the runtime's own */
} inprof_cached;

/* This is one entry. `version` is odd while a writer is in it. `variant` tells apart the names of
 * one function. */
typedef struct inprof_cache_entry {
    _Atomic uintptr_t function;
    _Atomic uintptr_t variant;
    _Atomic inprof_name name;
    _Atomic uint32_t facts[INPROF_CACHE_FACTS];
    _Atomic uint32_t version;
} inprof_cache_entry;

/* This is a cache, which is empty when it is zeroed. */
typedef struct inprof_name_cache {
    inprof_cache_entry sets[1 << INPROF_CACHE_SET_BITS][INPROF_CACHE_WAYS];
    /* A bit for each set that may have an entry. Ruby sifts at every collection. */
    _Atomic uint64_t in_use[(1 << INPROF_CACHE_SET_BITS) / 64];
} inprof_name_cache;

/* Returns the number of the set that a function belongs in. */
static inline size_t inprof_cache_index(uintptr_t function) {
    return function * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INPROF_CACHE_SET_BITS);
}

/* Returns the first entry of that set. */
static inline inprof_cache_entry *inprof_cache_set(inprof_name_cache *cache, uintptr_t function) {
    return cache->sets[inprof_cache_index(function)];
}

/* Gives what is kept for that variant of a function, or returns false. */
static inline bool inprof_cache_find(inprof_name_cache *cache, uintptr_t function,
                                     uintptr_t variant, inprof_cached *found) {
    inprof_cache_entry *set = inprof_cache_set(cache, function);
    for (const inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++) {
        uint32_t version = entry->version;
        if (entry->function != function || entry->variant != variant) continue;
        *found = (inprof_cached){entry->name, {entry->facts[0], entry->facts[1], entry->facts[2]}};
        return function != 0 && version % 2 == 0 && entry->version == version;
    }
    return false;
}

/* Keeps a value for a function, which must be alive. That may push another out. */
INPROF_API void inprof_cache_add(inprof_name_cache *cache, uintptr_t function, uintptr_t variant,
                                 const inprof_cached *value);

/* Forgets every variant of a function. */
INPROF_API void inprof_cache_forget(inprof_name_cache *cache, uintptr_t function);

/* Forgets each function for which `keep` returns false. */
INPROF_API void inprof_cache_sift(inprof_name_cache *cache, bool (*keep)(uintptr_t function));

#endif
