/* What glibc has and musl lacks. Context: anywhere. */
#ifndef INP_PLATFORM_LIBC_H
#define INP_PLATFORM_LIBC_H

#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef ACCESSPERMS
#define ACCESSPERMS 0777
#define ALLPERMS 07777
#define DEFFILEMODE 0666
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
    __extension__({                                                                                \
        long result;                                                                               \
        while ((result = (call)) == -1 && errno == EINTR) {                                        \
        }                                                                                          \
        result;                                                                                    \
    })
#endif

/* musl has it from 1.2.5. */
#ifndef STATX_BTIME
#include <linux/stat.h>
#define statx(...) syscall(SYS_statx, __VA_ARGS__)
#endif

#endif
