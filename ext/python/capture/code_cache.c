#include "capture/code_cache.h"

inp_code_entry inp_code_cache[1 << INP_CODE_SET_BITS][INP_CODE_WAYS];

/* Its own entry, or else the one with the oldest name; an empty one has none. */
static inp_code_entry *victim(uintptr_t code, uintptr_t globals) {
    inp_code_entry *set = inp_code_set(code), *oldest = set;
    for (inp_code_entry *entry = set; entry < set + INP_CODE_WAYS; entry++) {
        if (entry->code == code && entry->globals == globals) return entry;
        if (!entry->code || (oldest->code && entry->name < oldest->name)) oldest = entry;
    }
    return oldest;
}

void inp_code_cache_add(uintptr_t code, uintptr_t globals, const inp_code_facts *facts) {
    inp_code_entry *entry = victim(code, globals);
    uint32_t version = entry->version;
    if (version % 2 != 0 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
        return;
    entry->code = code;
    entry->globals = globals;
    entry->name = facts->name;
    entry->length = facts->length;
    entry->frame_size = facts->frame_size;
    entry->first_started = facts->first_started;
    entry->version = version + 2;
}

void inp_code_cache_forget(uintptr_t code) {
    inp_code_entry *set = inp_code_set(code);
    for (inp_code_entry *entry = set; entry < set + INP_CODE_WAYS; entry++)
        if (entry->code == code)
            atomic_compare_exchange_strong(&entry->code, &(uintptr_t){code}, 0);
}
