/* What the walker needs of each code object, kept by address so that a frame costs one look-up and
 * no read of the object. An entry goes when its object dies, before the address can be used again.
 * Context: any, a signal handler included. No thread ever waits for another. */
#ifndef INP_PYTHON_CAPTURE_CODE_CACHE_H
#define INP_PYTHON_CAPTURE_CODE_CACHE_H

#include <stdatomic.h>

#include "inprof/runtime.h"

typedef struct inp_code_facts {
    inprof_name name;
    uint32_t length;       /* of the bytecode, in code units */
    uint32_t frame_size;   /* in bytes */
    int32_t first_started; /* the code unit before which a frame is still being set up */
} inp_code_facts;

enum { INP_CODE_WAYS = 4, INP_CODE_SET_BITS = 11 };

/* `version` is odd while a writer is in it. The name includes the module, so the globals are part
 * of the key. */
typedef struct inp_code_entry {
    _Atomic uint32_t version;
    _Atomic uint32_t length;
    _Atomic uintptr_t code;
    _Atomic uintptr_t globals;
    _Atomic inprof_name name;
    _Atomic uint32_t frame_size;
    _Atomic int32_t first_started;
} inp_code_entry;

extern inp_code_entry inp_code_cache[1 << INP_CODE_SET_BITS][INP_CODE_WAYS];

static inline inp_code_entry *inp_code_set(uintptr_t code) {
    return inp_code_cache[code * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INP_CODE_SET_BITS)];
}

static inline bool inp_code_cache_find(uintptr_t code, uintptr_t globals, inp_code_facts *facts) {
    inp_code_entry *set = inp_code_set(code);
    for (const inp_code_entry *entry = set; entry < set + INP_CODE_WAYS; entry++) {
        uint32_t version = entry->version;
        if (entry->code != code || entry->globals != globals) continue;
        *facts =
            (inp_code_facts){entry->name, entry->length, entry->frame_size, entry->first_started};
        return version % 2 == 0 && entry->version == version;
    }
    return false;
}

/* `code` must be alive. */
void inp_code_cache_add(uintptr_t code, uintptr_t globals, const inp_code_facts *facts);
void inp_code_cache_forget(uintptr_t code);

#endif
