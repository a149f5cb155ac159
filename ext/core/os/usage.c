#include "os/usage.h"

#include <sys/resource.h>

uint64_t inp_thread_own_waits(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? (uint64_t)usage.ru_nvcsw : 0;
}
