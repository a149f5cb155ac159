#include "files/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool inp_file_read(const char *path, size_t limit, inp_buffer *content) {
    enum { STEP = 4096 };
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t got = 1;
    for (size_t left = limit; left > 0 && got > 0;) {
        size_t wanted = left < STEP ? left : STEP;
        char *room = inp_buffer_extend(content, wanted);
        if (!room) break;
        do
            got = read(fd, room, wanted);
        while (got < 0 && errno == EINTR);
        size_t kept = got > 0 ? (size_t)got : 0;
        content->size -= wanted - kept;
        left -= kept;
    }
    close(fd);
    return got >= 0 && inp_buffer_printf(content, "%s", "");
}

bool inp_file_size_is_allowed(uint64_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur) return true;
    errno = EFBIG;
    return false;
}

bool inp_file_write_at(int fd, uint64_t offset, inprof_text bytes) {
    if (!inp_file_size_is_allowed(offset + bytes.size)) return false;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (written < 0 && errno == EINTR) continue;
        if (written == 0) errno = ENOSPC;
        if (written <= 0) return false;
        done += (size_t)written;
    }
    return true;
}

bool inp_directory_make(const char *path) {
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", path);
    for (char *slash = above; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(above, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

DIR *inp_directory_open(int parent, const char *path) {
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !directory) close(fd);
    return directory;
}

void inp_directory_remove(const char *path) {
    /* A child that has not yet heard of the end may add a file meanwhile. */
    for (int attempt = 0; attempt < 3; attempt++) {
        DIR *directory = inp_directory_open(AT_FDCWD, path);
        if (!directory) return;
        int fd = dirfd(directory);
        for (const struct dirent *entry; fd >= 0 && (entry = readdir(directory));)
            unlinkat(fd, entry->d_name, 0);
        closedir(directory);
        if (rmdir(path) == 0) return;
    }
}
