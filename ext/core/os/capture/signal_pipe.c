#include "os/capture/signal_pipe.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic int inp_signal_pipe = -1;

void inp_pipe_signal(int signal, siginfo_t *info, void *context) {
    (void)context;
    int host_errno = errno;
    inp_caught caught = {signal, info->si_code <= 0 ? info->si_pid : 0};
    syscall(SYS_write, (int)inp_signal_pipe, &caught, sizeof caught);
    errno = host_errno;
}
