#include "capture/code.h"

enum { WORD = sizeof(uintptr_t), LARGEST_CODE_HEAD = 256 };

inprof_name_cache inp_code_cache, inp_blocked_code_cache;

bool inp_code_measure(uintptr_t code, inp_code_facts *facts) {
    const inp_layout *layout = &inp_python.layout;
    char bytes[LARGEST_CODE_HEAD];
    uintptr_t copy = (uintptr_t)bytes;
    if (!inprof_guarded_read(bytes, code, layout->code_instructions) ||
        inp_word_at(copy, layout->object_type) != inp_python.code_type)
        return false;
    /* Early 3.11 clears a frame before unlinking it. A freed object keeps its type, but the
     * allocator has put a pointer where its count of references was. */
    if (layout->frame_is_entry && inp_word_at(copy, 0) - 1 > UINT32_MAX) return false;
    uint32_t slots = (uint32_t)inp_int_at(copy, layout->code_local_count) +
                     (uint32_t)inp_int_at(copy, layout->code_stack_size);
    *facts = (inp_code_facts){.length = (uint32_t)inp_word_at(copy, layout->object_size),
                              .frame_size = layout->frame_locals + slots * WORD,
                              .first_started = inp_int_at(copy, layout->code_first_traceable)};
    return true;
}
