/* The few system services that a signal handler needs.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_OS_CAPTURE_SYSTEM_H
#define INP_OS_CAPTURE_SYSTEM_H

#include <stdatomic.h>
#include <sys/types.h>

#include "inprof/common.h"

#define INP_MICROSECOND UINT64_C(1000)
#define INP_MILLISECOND UINT64_C(1000000)
#define INP_SECOND UINT64_C(1000000000)

pid_t inp_thread_id(void);

/* The C library's record of it, which takes no system call. A thread that was cloned behind the
 * library's back has its parent's. */
pid_t inp_remembered_thread_id(void);

/* Nanoseconds. A thread's clock gives 0 once the thread is gone; id 0 is the calling thread. */
uint64_t inp_monotonic_time(void);
uint64_t inp_process_cpu(void);
uint64_t inp_thread_cpu(pid_t thread);

/* The part of it spent in the kernel, as the scheduler's tick counts it. */
uint64_t inp_thread_system_cpu(pid_t thread);

/* Microseconds since the Unix epoch. */
int64_t inp_wall_time(void);

/* The clock of inp_thread_cpu, for a timer. */
clockid_t inp_thread_clock(pid_t thread);

void inp_wake_waiters(_Atomic uint32_t *word);

/* `context` is a signal handler's third argument. */
uintptr_t inp_context_pc(const void *context);
uintptr_t inp_context_sp(const void *context);

/* Numbered as DWARF numbers them. */
#if defined(__x86_64__)
enum { INP_REGISTER_SP = 7, INP_REGISTER_PC = 16, INP_REGISTER_COUNT = 17 };
#else
enum { INP_REGISTER_SP = 31, INP_REGISTER_PC = 32, INP_REGISTER_COUNT = 33 };
#endif
void inp_context_registers(const void *context, uintptr_t registers[INP_REGISTER_COUNT]);

#define INP_SMALLEST_PAGE 4096

/* Neither can fault. The second stops at the first page that cannot be read, and returns how much
 * it has copied. */
bool inp_read_own_memory(void *to, uintptr_t from, size_t size);
size_t inp_read_own_pages(void *to, uintptr_t from, size_t size);

#endif
