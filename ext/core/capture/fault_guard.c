#include "capture/fault_guard.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>

#include "capture/capture.h"
#include "capture/handler.h"
#include "capture/stack_probe.h"

struct sigaction inp_next_fault_actions[2];

/* Each thread that is in a guarded call has a guard. It is found by the thread's id, and not
 * through the sampler, which may be withdrawn meanwhile. */
enum { MOST_GUARDS = 256 };
static struct guard {
    _Atomic pid_t thread;
    sigjmp_buf *escape;
} guards[MOST_GUARDS];

static struct guard *swap_guard(pid_t thread, pid_t from, pid_t to) {
    for (size_t i = 0; i < MOST_GUARDS; i++) {
        struct guard *guard = &guards[((size_t)thread + i) % MOST_GUARDS];
        if (guard->thread == from &&
            atomic_compare_exchange_strong(&guard->thread, &(pid_t){from}, to))
            return guard;
    }
    return NULL;
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    const struct sigaction *next = &inp_next_fault_actions[signal == SIGBUS];
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
        sigaction(signal, next, NULL); /* a real fault comes again by itself */
        if (info->si_code <= 0) raise(signal);
    } else if (next->sa_flags & SA_SIGINFO) {
        next->sa_sigaction(signal, info, context);
    } else {
        next->sa_handler(signal);
    }
}

/* The host is about to report a crash, on an alternate stack that has no room for a sample too. But
 * from an overflow of its stack it jumps back to work, and would leave the signal blocked. */
static void keep_samples_off_the_report(const siginfo_t *info, const void *context) {
    const uintptr_t near = (uintptr_t)1 << 20;
    const inp_sampler *sampler = inp_sampler_borrow();
    if (sampler && (uintptr_t)info->si_addr - inp_context_sp(context) + near > 2 * near) {
        sigset_t ours;
        sigemptyset(&ours);
        sigaddset(&ours, sampler->plan.signal);
        pthread_sigmask(SIG_BLOCK, &ours, NULL);
    }
    inp_sampler_return();
}

void inp_handle_fault(int signal, siginfo_t *info, void *context) {
    if (info->si_code > 0 && inp_stack_probe_recover(context)) return;
    int host_errno = errno;
    pid_t self = inp_thread_id();
    const struct guard *guard = info->si_code > 0 ? swap_guard(self, self, self) : NULL;
    if (guard && guard->escape) siglongjmp(*guard->escape, signal);
    keep_samples_off_the_report(info, context);
    errno = host_errno;
    pass_on(signal, info, context);
}

bool inprof_fault_guard_is_intact(void) {
    struct sigaction current;
    return sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction == inp_handle_fault;
}

static void dismiss(struct guard *guard) {
    guard->escape = NULL;
    guard->thread = 0;
}

void inp_fault_guard_forget_in_child(void) {
    for (struct guard *guard = guards; guard < guards + MOST_GUARDS; guard++)
        if (guard->thread) dismiss(guard);
}

bool inprof_capture_guarded(inprof_capture *capture, bool (*call)(inprof_capture *capture)) {
    sigjmp_buf escape;
    pid_t self = capture->thread && !capture->blocked ? capture->thread->id : inp_thread_id();
    struct guard *guard = swap_guard(self, 0, self);
    if (!guard) return false;
    guard->escape = &escape;
    if (sigsetjmp(escape, 0) == 0) {
        bool result = call(capture);
        dismiss(guard);
        return result;
    }
    dismiss(guard);
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    return false;
}
