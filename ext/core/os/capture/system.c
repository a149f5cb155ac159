#include "os/capture/system.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

pid_t inp_thread_id(void) {
    return (pid_t)syscall(SYS_gettid);
}

pid_t inp_remembered_thread_id(void) {
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? (pid_t)(~(unsigned)clock >> 3) : 0;
}

void inp_wake_waiters(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

#if defined(__x86_64__)
#define PROGRAM_COUNTER gregs[REG_RIP]
#define STACK_POINTER gregs[REG_RSP]
#elif defined(__aarch64__)
#define PROGRAM_COUNTER pc
#define STACK_POINTER sp
#else
#error "inprof runs on x86-64 and AArch64"
#endif

uintptr_t inp_context_pc(const void *context) {
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.PROGRAM_COUNTER;
}

void inp_context_resume_at(void *context, uintptr_t pc, uintptr_t sp) {
    ((ucontext_t *)context)->uc_mcontext.PROGRAM_COUNTER = (greg_t)pc;
    ((ucontext_t *)context)->uc_mcontext.STACK_POINTER = (greg_t)sp;
}

uintptr_t inp_context_sp(const void *context) {
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.STACK_POINTER;
}

void inp_context_registers(const void *context, uintptr_t registers[INP_REGISTER_COUNT]) {
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    static const unsigned char order[INP_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < INP_REGISTER_COUNT; i++)
        registers[i] = (uintptr_t)saved->gregs[order[i]];
#else
    memcpy(registers, saved->regs, sizeof saved->regs);
    registers[INP_REGISTER_SP] = saved->sp;
    registers[INP_REGISTER_PC] = saved->pc;
#endif
}

/* The kernel reads the mask before it rejects the operation, so the error tells whether the
 * address can be read. */
static bool page_is_readable(uintptr_t page) {
    return page != 0 && syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) != 0 && errno == EINVAL;
}

/* For sandboxes that forbid process_vm_readv. It is second best, because another thread could unmap
 * a page between the probe and the copy. */
static size_t probe_and_copy(void *to, uintptr_t from, size_t size) {
    if (from + size < from) return 0;
    uintptr_t end = from - from % INP_SMALLEST_PAGE;
    while (end < from + size && page_is_readable(end))
        end += INP_SMALLEST_PAGE;
    if (end <= from) return 0;
    if (end - from < size) size = end - from;
    memcpy(to, (const void *)from, size);
    return size;
}

size_t inp_read_own_pages(void *to, uintptr_t from, size_t size) {
    static atomic_bool forbidden;
    if (!forbidden) {
        struct iovec local = {to, size}, remote = {(void *)from, size};
        long copied = syscall(SYS_process_vm_readv, inp_thread_id(), &local, 1, &remote, 1, 0);
        if (copied >= 0 || errno == EFAULT || errno == ENOMEM)
            return copied > 0 ? (size_t)copied : 0;
        forbidden = true;
    }
    return probe_and_copy(to, from, size);
}

bool inp_read_own_memory(void *to, uintptr_t from, size_t size) {
    return inp_read_own_pages(to, from, size) == size;
}
