#include "platform/process.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

bool inp_is_privileged(void) {
    return issetugid();
}

const char *inp_trusted_getenv(const char *name) {
    return inp_is_privileged() ? NULL : getenv(name);
}

bool inp_kernel_entropy(void *bytes, size_t size) {
    return getentropy(bytes, size) == 0;
}

/* All the threads of a process share one descriptor table. */
int inp_reopen_stderr(void) {
    return -1;
}

void inp_consume_pending_signal(int signal) {
    sigset_t pending, one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    if (sigpending(&pending) == 0 && sigismember(&pending, signal)) sigwait(&one, &signal);
}
