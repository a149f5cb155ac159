#include "platform/file_system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

bool inp_reserve_space(int fd, off_t size) {
    struct stat file;
    if (fstat(fd, &file) != 0 || size <= file.st_size) return true;
    fstore_t more = {F_ALLOCATEALL, F_PEOFPOSMODE, .fst_length = size - file.st_size};
    return fcntl(fd, F_PREALLOCATE, &more) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

int inp_open_anonymous_file(void) {
    FILE *file = tmpfile();
    if (!file) return -1;
    int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return fd;
}

bool inp_has_magic_links(int directory) {
    (void)directory;
    return false;
}
