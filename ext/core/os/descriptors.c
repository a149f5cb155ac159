#include "os/descriptors.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This is the record that getdents64 gives for each name. */
typedef struct directory_entry {
    uint64_t inode, next_offset;
    uint16_t size;
    uint8_t type;
    char name[];
} directory_entry;

typedef void visitor(int fd, void *context);

/* Visits each open descriptor, without opendir, which allocates. Where /proc is not mounted, it
 * visits each number that a descriptor is likely to have. */
static void for_each_descriptor(visitor *visit, void *context) {
    int listing = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0) {
        struct rlimit limit = {0};
        getrlimit(RLIMIT_NOFILE, &limit);
        for (int fd = 0; (rlim_t)fd < limit.rlim_cur && fd < 1 << 20; fd++)
            visit(fd, context);
        return;
    }
    _Alignas(directory_entry) char entries[2048];
    for (long size; (size = syscall(SYS_getdents64, listing, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size;) {
            const directory_entry *entry = (const void *)(entries + at);
            int fd = (int)strtol(entry->name, NULL, 10);
            if (*entry->name != '.' && fd != listing) visit(fd, context);
            at += entry->size;
        }
    syscall(SYS_close, listing);
}

static void close_if_from(int fd, void *first) {
    if (fd >= *(int *)first) syscall(SYS_close, fd);
}

void inp_descriptors_close_from(int first) {
    for_each_descriptor(close_if_from, &first);
}

typedef struct silencing {
    int null_device;
    bool keeps_stderr;
} silencing;

static void silence_if_inheritable(int fd, void *context) {
    const silencing *self = context;
    if (fcntl(fd, F_GETFD) == 0 && !(self->keeps_stderr && fd == STDERR_FILENO))
        dup2(self->null_device, fd);
}

void inp_descriptors_silence_inheritable(bool keeps_stderr) {
    silencing self = {open("/dev/null", O_RDWR | O_CLOEXEC), keeps_stderr};
    if (self.null_device < 0) return;
    for_each_descriptor(silence_if_inheritable, &self);
    close(self.null_device);
}
