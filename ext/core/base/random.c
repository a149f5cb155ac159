#include "base/random.h"

#include <time.h>
#include <unistd.h>

#include "platform/process.h"

uint64_t inp_random(void) {
    uint64_t bits;
    if (inp_kernel_entropy(&bits, sizeof bits)) return bits;
    /* The pid tells processes apart, and the address of the stack tells threads apart. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    bits = ((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^ (uint64_t)getpid() << 40;
    bits += (uintptr_t)&now;
    return inp_random_below(&bits, UINT64_MAX);
}
