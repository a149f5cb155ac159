/* The few system services that a signal handler needs.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_OS_CAPTURE_SYSTEM_H
#define INP_OS_CAPTURE_SYSTEM_H

#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inprof/common.h"
#include "os/capture/clock.h"

/* Returns the kernel's id of the calling thread. */
pid_t inp_thread_id(void);

/* Returns the C library's record of that id, which takes no system call. A thread that was cloned
 * behind the library's back has its parent's. */
pid_t inp_remembered_thread_id(void);

/* Wakes every thread that is in inp_wait_on for that word. */
void inp_wake_waiters(_Atomic uint32_t *word);

/* Returns the interrupted instruction's address. `context` is a signal handler's third argument. */
uintptr_t inp_context_pc(const void *context);

/* Returns the interrupted stack pointer. */
uintptr_t inp_context_sp(const void *context);

/* Makes the interrupted thread go on at `pc`, with that stack pointer, when the handler returns. */
void inp_context_resume_at(void *context, uintptr_t pc, uintptr_t sp);

/* These are DWARF's numbers for the registers. */
#if defined(__x86_64__)
enum { INP_REGISTER_SP = 7, INP_REGISTER_PC = 16, INP_REGISTER_COUNT = 17 };
#else
enum { INP_REGISTER_SP = 31, INP_REGISTER_PC = 32, INP_REGISTER_COUNT = 33 };
#endif

/* Gives the interrupted registers, in DWARF's order. */
void inp_context_registers(const void *context, uintptr_t registers[INP_REGISTER_COUNT]);

/* No page of memory is smaller than this. */
#define INP_SMALLEST_PAGE 4096

/* Copies memory without faulting. Returns false unless all of it could be read. */
bool inp_read_own_memory(void *to, uintptr_t from, size_t size);

/* Copies memory without faulting, up to the first page that cannot be read. Returns how much. */
size_t inp_read_own_pages(void *to, uintptr_t from, size_t size);

/* Copies each part to the place of the same size, in order. It fails where a load or a store would
 * have faulted, and where a sandbox forbids process_vm_readv. It is inline, since the
 * handler may have little stack. */
static inline bool inp_copy_by_kernel(const struct iovec *places, const struct iovec *parts,
                                      size_t count) {
    long copied =
        syscall(SYS_process_vm_readv, inp_remembered_thread_id(), places, count, parts, count, 0L);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    return copied == (long)size;
}

#endif
