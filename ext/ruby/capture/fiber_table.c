#include "capture/fiber_table.h"

enum { MOST_ATTEMPTS = 4, LONGEST_CHAIN = 4096 };

inp_fiber_bucket inp_fiber_table[1 << INP_FIBER_BUCKET_BITS];

bool inp_fiber_table_find(uintptr_t fiber, inprof_tags **tags) {
    const inp_fiber_bucket *bucket = inp_fiber_bucket_of(fiber);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        uint32_t version = bucket->version;
        const inp_fiber_entry *entry = bucket->first;
        int steps = 0;
        while (entry && entry->fiber != fiber && ++steps < LONGEST_CHAIN)
            entry = entry->next;
        *tags = entry ? __atomic_load_n(&entry->tags, __ATOMIC_RELAXED) : NULL;
        if (steps < LONGEST_CHAIN && version % 2 == 0 && bucket->version == version) return true;
    }
    return false;
}
