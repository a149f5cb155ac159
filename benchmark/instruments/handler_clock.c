/* Times a profiler's handler of SIGPROF while a real program runs, where no spinning could. It has
 * to be preloaded. */
#include <dlfcn.h>
#include <signal.h>

#include "os/capture/system.h"

#define EXPORT __attribute__((visibility("default")))

static void (*_Atomic timed)(int signal, siginfo_t *info, void *context);
static _Atomic uint64_t spent;

static void time_handler(int signal, siginfo_t *info, void *context) {
    enum { PREEMPTED = 500 * INP_MICROSECOND };
    uint64_t start = inp_monotonic_time();
    timed(signal, info, context);
    uint64_t took = inp_monotonic_time() - start;
    spent += took < PREEMPTED ? took : PREEMPTED;
}

EXPORT uint64_t handler_nanoseconds(void) {
    return spent;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *before) {
    static __typeof__(sigaction) *next;
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, "sigaction");
    struct sigaction ours = action ? *action : (struct sigaction){0};
    bool is_timed = signal == SIGPROF && (ours.sa_flags & SA_SIGINFO);
    if (is_timed) {
        timed = ours.sa_sigaction;
        ours.sa_sigaction = time_handler;
    }
    int result = next(signal, is_timed ? &ours : action, before);
    if (result == 0 && before && before->sa_sigaction == time_handler) before->sa_sigaction = timed;
    return result;
}
