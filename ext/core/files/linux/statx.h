/* Declares statx, which musl lacks before 1.2.5. Context: any. */
#ifndef INP_FILES_LINUX_STATX_H
#define INP_FILES_LINUX_STATX_H

#include <sys/stat.h>

#ifndef STATX_BTIME
#include <linux/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This makes the system call directly. */
#define statx(...) syscall(SYS_statx, __VA_ARGS__)
#endif

#endif
