/* What glibc defines and other C libraries may lack. Context: any. */
#ifndef INP_PLATFORM_LIBC_H
#define INP_PLATFORM_LIBC_H

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef ACCESSPERMS
/* These are the permission bits of a mode. */
#define ACCESSPERMS 0777
/* These are the permission bits with the set-id and sticky bits. */
#define ALLPERMS 07777
/* This is the mode of a new file before the umask applies. */
#define DEFFILEMODE 0666
#endif

#ifndef TEMP_FAILURE_RETRY
/* This makes a system call again for as long as a signal interrupts it, and gives its result. */
#define TEMP_FAILURE_RETRY(call)                                                                   \
    __extension__({                                                                                \
        long result;                                                                               \
        while ((result = (call)) == -1 && errno == EINTR) {                                        \
        }                                                                                          \
        result;                                                                                    \
    })
#endif

#ifndef INP_READ_ONLY_SECTION
/* This is the assembler's name for the section that holds constants. */
#define INP_READ_ONLY_SECTION ".rodata"
#endif

#endif
