#include "timers/capture/pending_signal.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A perf event and a timer can each have one waiting. */
enum { MOST_PENDING = 2 };

bool inp_signal_discard(int signal) {
    uint64_t set = UINT64_C(1) << (signal - 1);
    struct timespec no_wait = {0};
    int count = 0;
    while (count < MOST_PENDING &&
           syscall(SYS_rt_sigtimedwait, &set, NULL, &no_wait, sizeof set) == signal)
        count++;
    return count > 0;
}
