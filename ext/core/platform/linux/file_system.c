#include "platform/file_system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "platform/libc.h"

bool inp_reserve_space(int fd, off_t size) {
    return TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size)) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

int inp_open_anonymous_file(void) {
    return memfd_create("inprof-output", MFD_CLOEXEC);
}

bool inp_has_magic_links(int directory) {
    struct statfs system;
    return fstatfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}
