#include "forced_sample.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TIMER_SIGNAL_VALUE = 0x696e7072, NAP = 100, MOST_NAPS = 600000 };

static struct sigaction sampler;
static _Atomic int drain_stat = -1;

/* The state of the thread with this stat file, or 0 unless it is inprof's drain thread. It avoids
 * the functions that ASan checks, since an interpreter's jumps leave false marks on the stack. */
static char drain_state(int stat) {
    static const char name[] = " (inprof) ";
    char text[32] = {0};
    if (syscall(SYS_pread64, stat, text, sizeof text - 1, 0L) < 0) return 0;
    const char *next = text;
    while (*next >= '0' && *next <= '9')
        next++;
    for (const char *wanted = name; *wanted; wanted++)
        if (*next++ != *wanted) return 0;
    return *next;
}

static bool find_drain(void) {
    glob_t paths;
    if (glob("/proc/self/task/*/stat", 0, NULL, &paths) != 0) abort();
    for (size_t i = 0; i < paths.gl_pathc && drain_stat < 0; i++) {
        int stat = open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (stat < 0) continue;
        if (drain_state(stat))
            drain_stat = stat;
        else
            close(stat);
    }
    globfree(&paths);
    return drain_stat >= 0;
}

void wait_for_drain(void) {
    int host_errno = errno;
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        char state = drain_state(drain_stat);
        if (state != 'R' && state != 'D') break;
        usleep(NAP);
    }
    errno = host_errno;
}

void handle_like_sampler(int signal, void (*handler)(int, siginfo_t *, void *)) {
    /* The thread names itself when it first runs. */
    for (int naps = 0; drain_stat < 0 && !find_drain(); naps++) {
        if (naps == MOST_NAPS) abort();
        usleep(NAP);
    }
    if (sigaction(SIGPROF, NULL, &sampler) != 0) abort();
    struct sigaction action = sampler;
    action.sa_sigaction = handler;
    if (sigaction(signal, &action, NULL) != 0) abort();
}

void force_sample(void *context) {
    siginfo_t tick = {.si_signo = SIGPROF, .si_code = SI_TIMER};
    tick.si_value.sival_int = TIMER_SIGNAL_VALUE;
    tick.si_overrun = -1; /* No period has run out, so only the thread's clock can weigh it. */
    sampler.sa_sigaction(SIGPROF, &tick, context);
}
