/* Reading code objects: their sizes, names and lines. Context: the signal handler. */
#ifndef INP_PYTHON_CAPTURE_CODE_H
#define INP_PYTHON_CAPTURE_CODE_H

#include "capture/code_cache.h"

/* Fills all but the name. `code` may be any number: false unless it is a living code object. */
bool inp_code_measure(uintptr_t code, inp_code_facts *facts);

/* The rest need `code` to be that of a frame that is known to be running. */

/* Such as `shop.cart.Cart.total`. 0 if the sampler has no room. */
inprof_name inp_code_define(inprof_capture *capture, uintptr_t code, uintptr_t globals);

/* 0 for an instruction that has no line. */
uint32_t inp_code_decode_line(uintptr_t code, uint32_t unit);

/* Decoding takes time in proportion to the function, so answers are kept. Each is one word that
 * holds its own key, which is enough of the name to tell it from any other in use. */
enum { INP_LINE_BITS = 18, INP_UNIT_BITS = 18, INP_LINE_SLOT_BITS = 14 };
extern _Atomic uint64_t inp_line_cache[1 << INP_LINE_SLOT_BITS];

static inline uint32_t inp_code_line(uintptr_t code, inprof_name name, uint32_t unit) {
    if (unit >> INP_UNIT_BITS) return inp_code_decode_line(code, unit);
    _Atomic uint64_t *slot =
        &inp_line_cache[(code + unit) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INP_LINE_SLOT_BITS)];
    uint64_t key = ((name >> 4) << INP_UNIT_BITS | unit) << INP_LINE_BITS;
    uint64_t line = atomic_load_explicit(slot, memory_order_relaxed) ^ key;
    if (line >> INP_LINE_BITS == 0) return (uint32_t)line;
    line = inp_code_decode_line(code, unit);
    if (line >> INP_LINE_BITS == 0) atomic_store_explicit(slot, key | line, memory_order_relaxed);
    return (uint32_t)line;
}

#endif
