/* Finds a separate debug file where GDB would, on this machine alone. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/elf/binary.h"

#define DEBUG_ROOT "/usr/lib/debug"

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

int inp_debug_file_open(const inp_binary *binary, const char *link, uint32_t checksum) {
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_ROOT, ""}};
    char name[2 * PATH_MAX];
    const char *path = binary->path, *build_id = binary->build_id;
    struct stat status;
    int fd = -1;
    if (strlen(build_id) > 2 && !build_id[strspn(build_id, "0123456789abcdef")]) {
        snprintf(name, sizeof name, DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
        fd = inp_access_open(binary->users, name, &status);
    }
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; fd < 0 && link && slash && i < INP_LENGTH(places); i++) {
        snprintf(name, sizeof name, "%s%.*s%s/%s", places[i][0], (int)(slash - path), path,
                 places[i][1], link);
        fd = inp_access_open(binary->users, name, &status);
        if (fd < 0 || has_checksum(fd, checksum)) continue;
        close(fd);
        fd = -1;
    }
    return fd;
}
