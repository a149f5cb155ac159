/* Finds a separate debug file where GDB would, on this machine alone. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/binary.h"

#define DEBUG_ROOT "/usr/lib/debug"

int inp_open_regular(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool has_checksum(int fd, uint32_t wanted) {
    enum { STEP = 1 << 16 };
    unsigned char *bytes = malloc(STEP);
    uLong sum = 0;
    ssize_t got;
    for (off_t at = 0; bytes && (got = pread(fd, bytes, STEP, at)) > 0; at += got)
        sum = crc32(sum, bytes, (uInt)got);
    free(bytes);
    return sum == wanted;
}

int inp_debug_file_open(const char *path, const char *build_id, const char *link,
                        uint32_t checksum) {
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_ROOT, ""}};
    char name[2 * PATH_MAX];
    int fd = -1;
    if (strlen(build_id) > 2 && !build_id[strspn(build_id, "0123456789abcdef")]) {
        snprintf(name, sizeof name, DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
        fd = inp_open_regular(name);
    }
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; fd < 0 && link && slash && i < INP_LENGTH(places); i++) {
        snprintf(name, sizeof name, "%s%.*s%s/%s", places[i][0], (int)(slash - path), path,
                 places[i][1], link);
        fd = inp_open_regular(name);
        if (fd < 0 || has_checksum(fd, checksum)) continue;
        close(fd);
        fd = -1;
    }
    return fd;
}
