#include "timers/capture/usage.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t inp_thread_own_waits(void) {
    struct rusage usage;
    return syscall(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 ? (uint64_t)usage.ru_nvcsw : 0;
}
