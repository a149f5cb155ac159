/* Finds the line of an instruction, at a cost that does not grow with its function.
 * Context: as in capture/copies.h. The code must be that of a frame that is known to be running. */
#ifndef INP_PYTHON_CAPTURE_LINES_H
#define INP_PYTHON_CAPTURE_LINES_H

#include "capture/code.h"

/* Lets all the names of long code share one index of its lines. Call it when code gets a name,
 * before the cache has that. */
void inp_lines_prepare(inp_copies *from, uintptr_t code, const inp_code_facts *facts);

/* These are the bits that a kept answer has for its line and its code unit, and those of a slot's
 * number. */
enum { INP_LINE_BITS = 18, INP_UNIT_BITS = 18, INP_LINE_SLOT_BITS = 14 };

/* This keeps answers. Each is one word that holds its own key, which is enough of the name to tell
 * it from any other in use. One that does not fit is worked out each time. */
extern _Atomic uint64_t inp_line_cache[1 << INP_LINE_SLOT_BITS];

/* It stands for a line that could not be read just now, and is too wide to be kept. */
#define INP_LINE_UNREAD UINT32_MAX

/* Works out what inp_line_of has not kept, or gives INP_LINE_UNREAD. */
uint32_t inp_lines_find(inprof_capture *capture, inp_copies *from, uintptr_t frame,
                        inprof_name name, inp_code_kind kind, uint32_t unit);

/* Gives 0 for an instruction whose line is not known. `frame` may be a copy of the frame's head. */
static inline uint32_t inp_line_of(inprof_capture *capture, inp_copies *from, uintptr_t frame,
                                   uintptr_t code, const inp_code_facts *facts, uint32_t unit) {
    _Atomic uint64_t *slot =
        &inp_line_cache[(code + unit) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INP_LINE_SLOT_BITS)];
    uint64_t key = ((facts->name >> 4) << INP_UNIT_BITS | unit) << INP_LINE_BITS;
    uint64_t line = atomic_load_explicit(slot, memory_order_relaxed) ^ key;
    if ((line >> INP_LINE_BITS | unit >> INP_UNIT_BITS) == 0) return (uint32_t)line;
    line = inp_lines_find(capture, from, frame, facts->name, facts->kind, unit);
    if ((line >> INP_LINE_BITS | unit >> INP_UNIT_BITS) == 0)
        atomic_store_explicit(slot, key | line, memory_order_relaxed);
    return line == INP_LINE_UNREAD ? 0 : (uint32_t)line;
}

#endif
