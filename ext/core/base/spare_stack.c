#include "base/spare_stack.h"

#include <errno.h>
#include <stddef.h>

#if defined __linux__ && (defined __x86_64__ || defined __aarch64__)

#include <stdatomic.h>
#include <sys/mman.h>

/* The guard at the low end is larger than any frame, so that none can reach across it. Only the
 * pages that are used take memory. */
enum { MAPPED_SIZE = 2 << 20, GUARD_SIZE = 256 << 10 };

/* Calls `work(context)` with `top` as the stack pointer. Its unwind rules lead back to the caller's
 * stack. swapcontext would not do: musl lacks it, and it puts back the signal mask. */
void inp_switch_stack(void *context, void (*work)(void *context), void *top);

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl inp_switch_stack\n"
        ".hidden inp_switch_stack\n"
        ".type inp_switch_stack, %function\n"
        "inp_switch_stack:\n"
        ".cfi_startproc\n"
#ifdef __x86_64__
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
#else
        "stp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov x29, sp\n"
        ".cfi_def_cfa_register x29\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size inp_switch_stack, . - inp_switch_stack\n"
        ".popsection");

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>

typedef struct call {
    void (*work)(void *context);
    void *context;
} call;

/* AddressSanitizer must be told on both sides of each switch. */
__attribute__((no_sanitize_address)) static void call_announced(void *data) {
    const call *self = data;
    const void *callers_stack;
    size_t callers_size;
    __sanitizer_finish_switch_fiber(NULL, &callers_stack, &callers_size);
    self->work(self->context);
    __sanitizer_start_switch_fiber(NULL, callers_stack, callers_size);
}

static void call_on(char *stack, void (*work)(void *context), void *context) {
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, stack, MAPPED_SIZE);
    inp_switch_stack(&(call){work, context}, call_announced, stack + MAPPED_SIZE);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}
#else
static void call_on(char *stack, void (*work)(void *context), void *context) {
    inp_switch_stack(context, work, stack + MAPPED_SIZE);
}
#endif

/* munmap may need more of the caller's stack than mmap does. An overflow must come before both, or
 * the mapping would be left behind. */
__attribute__((noinline)) static void touch_callers_stack(void) {
    volatile char margin[256];
    margin[0] = 0;
    (void)margin[0];
}

/* One stack is kept between calls, since mapping it costs more than most of the work does. */
static char *_Atomic unused_stack;

/* Returns NULL if memory has run out. */
static char *take_stack(void) {
    char *stack = atomic_exchange(&unused_stack, NULL);
    if (stack) return stack;
    int host_errno = errno;
    stack = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack != MAP_FAILED) mprotect(stack, GUARD_SIZE, PROT_NONE);
    errno = host_errno;
    return stack == MAP_FAILED ? NULL : stack;
}

void inp_call_on_spare_stack(void (*work)(void *context), void *context) {
    touch_callers_stack();
    char *stack = take_stack();
    if (!stack) {
        work(context);
        return;
    }
    call_on(stack, work, context);
    char *surplus = atomic_exchange(&unused_stack, stack);
    if (surplus) munmap(surplus, MAPPED_SIZE);
}

#else /* Nothing is sampled on this platform. */

void inp_call_on_spare_stack(void (*work)(void *context), void *context) {
    work(context);
}

#endif
