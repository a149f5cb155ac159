#include "inprof/name_cache.h"

/* Its own entry, or else the one with the oldest name; an empty one has none. */
static inprof_cache_entry *victim(inprof_cache_entry *set, uintptr_t function, uintptr_t variant) {
    inprof_cache_entry *oldest = set;
    for (inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++) {
        if (entry->function == function && entry->variant == variant) return entry;
        if (!entry->function || (oldest->function && entry->name < oldest->name)) oldest = entry;
    }
    return oldest;
}

void inprof_cache_add(inprof_name_cache *cache, uintptr_t function, uintptr_t variant,
                      const inprof_cached *value) {
    inprof_cache_entry *entry = victim(inprof_cache_set(cache, function), function, variant);
    uint32_t version = entry->version;
    if (version % 2 != 0 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
        return;
    entry->function = function;
    entry->variant = variant;
    entry->name = value->name;
    for (size_t i = 0; i < INPROF_CACHE_FACTS; i++)
        entry->facts[i] = value->facts[i];
    entry->version = version + 2;
}

static void clear_if_still(inprof_cache_entry *entry, uintptr_t function) {
    atomic_compare_exchange_strong(&entry->function, &function, 0);
}

void inprof_cache_forget(inprof_name_cache *cache, uintptr_t function) {
    inprof_cache_entry *set = inprof_cache_set(cache, function);
    for (inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++)
        if (entry->function == function) clear_if_still(entry, function);
}

void inprof_cache_sift(inprof_name_cache *cache, bool (*keep)(uintptr_t function)) {
    for (size_t set = 0; set < (size_t)1 << INPROF_CACHE_SET_BITS; set++) {
        for (size_t way = 0; way < INPROF_CACHE_WAYS; way++) {
            uintptr_t function = cache->sets[set][way].function;
            if (function && !keep(function)) clear_if_still(&cache->sets[set][way], function);
        }
    }
}
