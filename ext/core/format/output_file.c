#include "format/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"

enum { MOST_LINKS = 40, MOST_NAME_TRIES = 100, GZIP_WINDOW = MAX_WBITS + 16, GZIP_MEMORY = 8 };

struct inp_output_file {
    const char *path;
    char target[PATH_MAX];
    char temporary[PATH_MAX]; /* empty unless it exists */
    int fd;
    int failure; /* an errno */
    uint64_t written;
    bool gzip;
    z_stream stream;
    size_t pending_size;
    unsigned char pending[64 * 1024];
};

static size_t directory_size(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* By hand, because realpath fails on a link whose target does not exist yet. Returns an errno. */
static int find_target(inp_output_file *file) {
    char *link = file->temporary;
    size_t size = strlen(file->path);
    if (size >= PATH_MAX) return ENAMETOOLONG;
    memcpy(file->target, file->path, size + 1);
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t got = readlink(file->target, link, PATH_MAX);
        if (got <= 0) return errno == EINVAL || errno == ENOENT ? 0 : errno;
        size_t kept = link[0] == '/' ? 0 : directory_size(file->target);
        if (kept + (size_t)got >= PATH_MAX) return ENAMETOOLONG;
        memcpy(file->target + kept, link, (size_t)got);
        file->target[kept + (size_t)got] = '\0';
    }
    return ELOOP;
}

/* Not mkstemp, whose mode ignores the umask. Returns an errno. */
static int create_temporary(inp_output_file *file) {
    for (int tries = 0; tries < MOST_NAME_TRIES; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        if (snprintf(file->temporary, PATH_MAX, "%.*s.inprof-%d-%lx.tmp",
                     (int)directory_size(file->target), file->target, (int)getpid(),
                     (unsigned long)now.tv_nsec + (unsigned long)tries) >= PATH_MAX)
            return ENAMETOOLONG;
        file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->fd >= 0) return 0;
        if (errno != EEXIST && errno != EINTR) return errno;
    }
    return EEXIST;
}

inp_output_file *inp_output_file_open(const char *path, bool gzip, inprof_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        inp_fail(error, INPROF_SYSTEM, "cannot write %s: it is not a regular file", path);
        return NULL;
    }
    inp_output_file *file = calloc(1, sizeof *file);
    if (!file || (gzip && deflateInit2(&file->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                       GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)) {
        free(file);
        inp_fail_memory(error);
        return NULL;
    }
    file->path = path;
    file->gzip = gzip;
    file->fd = -1;
    int failure = find_target(file);
    if (!failure) failure = create_temporary(file);
    if (!failure) return file;
    file->temporary[0] = '\0';
    inp_output_file_discard(file);
    errno = failure;
    inp_fail_errno(error, "cannot write %s", path);
    return NULL;
}

static void flush(inp_output_file *file) {
    /* A write past the limit would raise SIGXFSZ, which kills the host. */
    struct rlimit limit;
    if (!file->failure && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        file->written + file->pending_size > limit.rlim_cur)
        file->failure = EFBIG;
    for (size_t at = 0; at < file->pending_size && !file->failure;) {
        ssize_t count = write(file->fd, file->pending + at, file->pending_size - at);
        if (count > 0)
            at += (size_t)count;
        else if (count == 0 || errno != EINTR)
            file->failure = count ? errno : ENOSPC;
    }
    file->written += file->pending_size;
    file->pending_size = 0;
}

/* Compresses into the room that is left. Returns whether the stream has ended. */
static bool deflate_some(inp_output_file *file, int mode) {
    file->stream.next_out = file->pending + file->pending_size;
    file->stream.avail_out = (uInt)(sizeof file->pending - file->pending_size);
    int result = deflate(&file->stream, mode);
    file->pending_size = sizeof file->pending - file->stream.avail_out;
    if (result != Z_OK && result != Z_STREAM_END) file->failure = EIO;
    return result == Z_STREAM_END;
}

bool inp_output_file_write(inp_output_file *file, inprof_text bytes) {
    for (size_t at = 0; at < bytes.size && !file->failure;) {
        size_t size = sizeof file->pending - file->pending_size;
        if (size > bytes.size - at) size = bytes.size - at;
        if (file->gzip) {
            file->stream.next_in = (const Bytef *)bytes.data + at;
            file->stream.avail_in = (uInt)size;
            deflate_some(file, Z_NO_FLUSH);
            size -= file->stream.avail_in;
            file->stream.avail_in = 0;
        } else {
            memcpy(file->pending + file->pending_size, bytes.data + at, size);
            file->pending_size += size;
        }
        at += size;
        if (file->pending_size == sizeof file->pending) flush(file);
    }
    return !file->failure;
}

bool inp_output_file_commit(inp_output_file *file, inprof_error *error) {
    while (file->gzip && !file->failure && !deflate_some(file, Z_FINISH))
        flush(file);
    flush(file);
    /* Some file systems tell of a full disk only here. */
    if (!file->failure && fdatasync(file->fd) != 0 && errno != EINVAL && errno != EINTR)
        file->failure = errno;
    if (close(file->fd) != 0 && errno != EINTR && !file->failure) file->failure = errno;
    file->fd = -1;
    if (!file->failure && rename(file->temporary, file->target) != 0) file->failure = errno;
    bool good = !file->failure;
    if (good) {
        file->temporary[0] = '\0';
    } else {
        errno = file->failure;
        inp_fail_errno(error, "cannot write %s", file->path);
    }
    inp_output_file_discard(file);
    return good;
}

void inp_output_file_discard(inp_output_file *file) {
    if (file->fd >= 0) close(file->fd);
    if (file->temporary[0]) unlink(file->temporary);
    if (file->gzip) deflateEnd(&file->stream);
    free(file);
}
