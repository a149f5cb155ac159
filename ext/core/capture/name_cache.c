#include "inprof/name_cache.h"

/* Returns the function's own entry, or else an empty one, or else the one with the oldest name. */
static inprof_cache_entry *victim(inprof_cache_entry *set, uintptr_t function, uintptr_t variant) {
    inprof_cache_entry *oldest = set;
    for (inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++) {
        if (entry->function == function && entry->variant == variant) return entry;
        if (!entry->function || (oldest->function && entry->name < oldest->name)) oldest = entry;
    }
    return oldest;
}

static void note_in_use(inprof_name_cache *cache, size_t set) {
    cache->in_use[set / 64] |= UINT64_C(1) << set % 64;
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
    note_in_use(cache, inprof_cache_index(function));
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

/* Returns whether any entry is left in the set. */
static bool sift_set(inprof_cache_entry *set, bool (*keep)(uintptr_t function)) {
    bool has_any = false;
    for (inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++) {
        uintptr_t function = entry->function;
        if (function && !keep(function)) clear_if_still(entry, function);
        has_any |= entry->function != 0;
    }
    return has_any;
}

void inprof_cache_sift(inprof_name_cache *cache, bool (*keep)(uintptr_t function)) {
    for (size_t word = 0; word < sizeof cache->in_use / sizeof *cache->in_use; word++) {
        for (uint64_t bits = cache->in_use[word]; bits; bits &= bits - 1) {
            size_t set = word * 64 + (size_t)__builtin_ctzll(bits);
            if (sift_set(cache->sets[set], keep)) continue;
            /* An entry that is added meanwhile is either seen, or sets the bit afterwards. */
            cache->in_use[word] &= ~(UINT64_C(1) << set % 64);
            if (sift_set(cache->sets[set], keep)) note_in_use(cache, set);
        }
    }
}
