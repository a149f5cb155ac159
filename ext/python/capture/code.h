/* Reading code objects: their sizes, names and lines. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_CODE_H
#define INP_PYTHON_CAPTURE_CODE_H

#include "capture/copies.h"
#include "inprof/name_cache.h"

typedef struct inp_code_facts {
    inprof_name name;
    uint32_t length;       /* of the bytecode, in code units */
    uint32_t frame_size;   /* in bytes */
    int32_t first_started; /* the code unit before which a frame is still being set up */
} inp_code_facts;

/* A name includes the module, so the globals are its variant. An entry goes when its code dies. */
extern inprof_name_cache inp_code_cache;

/* The drain thread learns only afterwards whether code was alive, so no handler may see its own. */
extern inprof_name_cache inp_blocked_code_cache;

static inline inprof_name_cache *inp_code_cache_for(const inp_copies *from) {
    return from ? &inp_blocked_code_cache : &inp_code_cache;
}

static inline bool inp_code_cache_find(const inp_copies *from, uintptr_t code, uintptr_t globals,
                                       inp_code_facts *facts) {
    inprof_cached found;
    if (!inprof_cache_find(inp_code_cache_for(from), code, globals, &found)) return false;
    *facts = (inp_code_facts){found.name, found.facts[0], found.facts[1], (int32_t)found.facts[2]};
    return true;
}

static inline void inp_code_cache_add(inp_copies *from, uintptr_t code, uintptr_t globals,
                                      const inp_code_facts *facts) {
    inprof_cached value = {facts->name,
                           {facts->length, facts->frame_size, (uint32_t)facts->first_started}};
    inprof_cache_add(inp_code_cache_for(from), code, globals, &value);
    if (from && !inp_copies_hold(from)) inprof_cache_forget(&inp_blocked_code_cache, code);
}

/* Fills all but the name. `code` may be any number: false unless it is a living code object. */
bool inp_code_measure(uintptr_t code, inp_code_facts *facts);

/* The rest need `code` to be that of a frame that is known to be running. */

/* Such as `shop.cart.Cart.total`. 0 if the sampler has no room, or the globals are being moved. */
inprof_name inp_code_define(inprof_capture *capture, inp_copies *from, uintptr_t code,
                            uintptr_t globals);

/* 0 for an instruction that has no line. */
uint32_t inp_code_decode_line(inp_copies *from, uintptr_t code, uint32_t unit);

/* Decoding takes time in proportion to the function, so answers are kept. Each is one word that
 * holds its own key, which is enough of the name to tell it from any other in use. */
enum { INP_LINE_BITS = 18, INP_UNIT_BITS = 18, INP_LINE_SLOT_BITS = 14 };
extern _Atomic uint64_t inp_line_cache[1 << INP_LINE_SLOT_BITS];

static inline uint32_t inp_code_line(inp_copies *from, uintptr_t code, inprof_name name,
                                     uint32_t unit) {
    if (unit >> INP_UNIT_BITS) return inp_code_decode_line(from, code, unit);
    _Atomic uint64_t *slot =
        &inp_line_cache[(code + unit) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INP_LINE_SLOT_BITS)];
    uint64_t key = ((name >> 4) << INP_UNIT_BITS | unit) << INP_LINE_BITS;
    uint64_t line = atomic_load_explicit(slot, memory_order_relaxed) ^ key;
    if (line >> INP_LINE_BITS == 0) return (uint32_t)line;
    line = inp_code_decode_line(from, code, unit);
    if (line >> INP_LINE_BITS == 0 && !(from && from->has_failed))
        atomic_store_explicit(slot, key | line, memory_order_relaxed);
    return (uint32_t)line;
}

#endif
