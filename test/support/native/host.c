/* What a C library does that a profiler's signal could upset. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static void burst(int length) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    for (volatile int i = 0; i < length; i++)
        continue;
}

/* Makes short sleeps between bursts of CPU, retries none, and returns how many met EINTR. */
int count_interrupted_sleeps(int calls) {
    int interrupted = 0;
    for (int i = 0; i < calls; i++) {
        burst(1000 + i % 97 * 200);
        int result = i % 2 ? usleep(10) : poll(NULL, 0, i % 20 == 0);
        interrupted += result < 0 && errno == EINTR;
    }
    return interrupted;
}

void exec_shell_from_c(char *script) {
    execve("/bin/sh", (char *[]){"sh", "-c", script, NULL}, environ);
}

static void do_nothing(int signal) {
    (void)signal;
}

void take_sigprof_from_c(void) {
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
}
