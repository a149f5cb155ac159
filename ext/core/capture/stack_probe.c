#include "capture/stack_probe.h"

#include "os/capture/system.h"

/* No call that probes takes more than this many pages of 4 KiB. */
enum { PAGES_NEEDED = 4 };

/* inp_probe_pages keeps its first stack pointer in this register, by DWARF's number: rdx or x1. */
enum { SAVED_SP = 1 };

static atomic_bool is_enabled;

/* Reads a word of each of this many pages below the stack pointer, and returns true. The stack
 * pointer follows each read, so that a host which has displaced the fault guard sees a plain
 * overflow. It never enters a guard page: the frame of a signal that came then would be written to
 * whatever lies below, such as another fiber's stack. */
bool inp_probe_pages(size_t count);

/* This is the instruction of inp_probe_pages that may fault. */
extern const char inp_probe_load[] __attribute__((visibility("hidden")));

/* From this instruction, inp_probe_pages returns false. */
extern const char inp_probe_failure[] __attribute__((visibility("hidden")));

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl inp_probe_pages, inp_probe_load, inp_probe_failure\n"
        ".hidden inp_probe_pages, inp_probe_load, inp_probe_failure\n"
        ".type inp_probe_pages, %function\n"
        "inp_probe_pages:\n"
        ".cfi_startproc\n"
#ifdef __x86_64__
        "mov %rsp, %rdx\n"
        ".cfi_def_cfa_register %rdx\n"
        "1:\n"
        "inp_probe_load: mov -4096(%rsp), %rax\n"
        "sub $4096, %rsp\n"
        "dec %rdi\n"
        "jnz 1b\n"
        "inp_probe_failure: test %rdi, %rdi\n"
        "setz %al\n"
        "mov %rdx, %rsp\n"
#else
        "mov x1, sp\n"
        ".cfi_def_cfa_register x1\n"
        "1: sub x2, sp, 4096\n"
        "inp_probe_load: ldr x3, [x2]\n"
        "mov sp, x2\n"
        "subs x0, x0, 1\n"
        "b.ne 1b\n"
        "inp_probe_failure: cmp x0, 0\n"
        "cset w0, eq\n"
        "mov sp, x1\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size inp_probe_pages, . - inp_probe_pages\n"
        ".popsection");

void inp_stack_probe_enable(void) {
    is_enabled = true;
}

bool inp_stack_has_room(void) {
    return !atomic_load_explicit(&is_enabled, memory_order_relaxed) ||
           inp_probe_pages(PAGES_NEEDED);
}

bool inp_stack_probe_recover(void *context) {
    if (inp_context_pc(context) != (uintptr_t)inp_probe_load) return false;
    uintptr_t registers[INP_REGISTER_COUNT];
    inp_context_registers(context, registers);
    inp_context_resume_at(context, (uintptr_t)inp_probe_failure, registers[SAVED_SP]);
    return true;
}
