/* Finds the caller of a JIT's code that has no unwind tables. A guess counts only if it leads to
 * just after a call, and to known code unless a frame pointer has led to it. */
#include <string.h>

#include "native/walk.h"

#ifdef __x86_64__

enum { WORD = 8, RBP = 6, LONGEST_CALL = 7, MOST_WORDS_TO_SCAN = 256 };

/* The length of the `call` with opcode ff whose next byte is `modrm`, or 0. */
static size_t indirect_call_length(const unsigned char *modrm) {
    unsigned kind = modrm[0] >> 6, base = modrm[0] & 7;
    if ((modrm[0] >> 3 & 7) != 2) return 0;
    if (kind == 3) return 2;
    size_t length = base == 4 ? 3 : 2;
    if (kind == 1) return length + 1;
    return kind == 2 || base == 5 ? length + 4 : length;
}

bool inp_walk_follows_call(uintptr_t address) {
    unsigned char before[LONGEST_CALL];
    if (!inp_read_own_memory(before, address - sizeof before, sizeof before)) return false;
    for (size_t length = 2; length <= sizeof before; length++) {
        const unsigned char *call = before + sizeof before - length;
        if ((*call == 0xe8 && length == 5) ||
            (*call == 0xff && indirect_call_length(call + 1) == length))
            return true;
    }
    return false;
}

static bool returns_through(inp_walk *walk, uintptr_t slot, uintptr_t slot_of_rbp,
                            bool is_in_chain) {
    uintptr_t address, rbp = walk->registers[RBP];
    if (!inp_walk_read_stack(walk, slot, &address) ||
        (slot_of_rbp && !inp_walk_read_stack(walk, slot_of_rbp, &rbp)) ||
        inp_location_for(walk->locations, address - 1, walk->generation, is_in_chain) ==
            INP_NO_LOCATION ||
        !inp_walk_follows_call(address))
        return false;
    walk->registers[INP_REGISTER_PC] = address;
    walk->registers[INP_REGISTER_SP] = slot + WORD;
    walk->registers[RBP] = rbp;
    return true;
}

/* LLVM begins a function with pushes, perhaps a frame pointer, and one subtraction. */
static bool follow_prologue(inp_walk *walk) {
    unsigned char code[40] = {0};
    size_t done = walk->location.pc - walk->location.code.start, pushed = 0,
           pushed_before_rbp = SIZE_MAX;
    if (done > sizeof code - WORD) done = sizeof code - WORD;
    if (!inp_read_own_memory(code, walk->location.code.start, done)) return false;
    uintptr_t sp = walk->registers[INP_REGISTER_SP], rbp = walk->registers[RBP];
    if (memcmp(code, "\x55\x48\x89\xe5", 4) == 0)
        return returns_through(walk, rbp + WORD, rbp, true);
    const unsigned char *at = code;
    for (; (at[*at == 0x41] & 0xf8) == 0x50; at += *at == 0x41 ? 2 : 1, pushed += WORD)
        if (*at == 0x55) pushed_before_rbp = pushed;
    uint32_t frame_size = 0;
    if (memcmp(at, "\x48\x83\xec", 3) == 0) frame_size = at[3];
    if (memcmp(at, "\x48\x81\xec", 3) == 0) memcpy(&frame_size, at + 3, sizeof frame_size);
    uintptr_t slot = sp + frame_size + pushed;
    return returns_through(
        walk, slot, pushed_before_rbp == SIZE_MAX ? 0 : slot - pushed_before_rbp - WORD, false);
}

/* An interpreter's own JIT keeps small frames, and the interpreter has called it. */
static bool scan_for_interpreter(inp_walk *walk) {
    uintptr_t sp = walk->registers[INP_REGISTER_SP], rbp = walk->registers[RBP], word;
    for (uintptr_t slot = sp;
         slot < sp + (size_t)MOST_WORDS_TO_SCAN * WORD && inp_walk_read_stack(walk, slot, &word);
         slot += WORD) {
        if (slot == rbp + WORD) return returns_through(walk, slot, rbp, true);
        const inp_module *module =
            inp_loaded_file_at(&walk->locations->files, word, walk->generation);
        if (module && module->role == INP_MODULE_RUNTIME && returns_through(walk, slot, 0, false))
            return true;
    }
    return false;
}

bool inp_walk_guess_caller(inp_walk *walk) {
    if (!walk->location.module) return scan_for_interpreter(walk);
    return walk->location.code.symbol && follow_prologue(walk);
}

#else

bool inp_walk_follows_call(uintptr_t address) {
    (void)address;
    return false;
}

bool inp_walk_guess_caller(inp_walk *walk) {
    (void)walk;
    return false;
}

#endif
