#include "io/atomic_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "files/libc.h"
#include "files/replacement.h"

enum { GZIP_WINDOW = MAX_WBITS + 16, GZIP_MEMORY = 8 };

struct inp_atomic_file {
    inp_replacement replacement;
    int failure; /* an errno */
    uint64_t written;
    bool gzip;
    z_stream stream;
    size_t pending_size;
    unsigned char pending[64 * 1024];
};

static void release(inp_atomic_file *file) {
    if (file->gzip) deflateEnd(&file->stream);
    free(file);
}

bool inp_atomic_file_check(const char *path, struct stat *existing, inprof_error *error) {
    struct stat unused;
    return inp_replacement_check(path, existing ? existing : &unused, error);
}

inp_atomic_file *inp_atomic_file_open(const char *path, bool gzip, inprof_error *error) {
    return inp_atomic_file_open_within(path, gzip, ACCESSPERMS, error);
}

inp_atomic_file *inp_atomic_file_open_within(const char *path, bool gzip, mode_t most,
                                             inprof_error *error) {
    inp_atomic_file *file = calloc(1, sizeof *file);
    if (!file || (gzip && deflateInit2(&file->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                       GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)) {
        free(file);
        inp_fail_memory(error);
        return NULL;
    }
    file->gzip = gzip;
    if (inp_replacement_begin(&file->replacement, path, most != ACCESSPERMS, error)) return file;
    release(file);
    return NULL;
}

static void flush(inp_atomic_file *file) {
    /* A write past the limit would raise SIGXFSZ, which kills the host. */
    struct rlimit limit;
    if (!file->failure && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        file->written + file->pending_size > limit.rlim_cur)
        file->failure = EFBIG;
    for (size_t at = 0; at < file->pending_size && !file->failure;) {
        ssize_t count = write(file->replacement.fd, file->pending + at, file->pending_size - at);
        if (count > 0)
            at += (size_t)count;
        else if (count == 0 || errno != EINTR)
            file->failure = count ? errno : ENOSPC;
    }
    file->written += file->pending_size;
    file->pending_size = 0;
}

/* Compresses into the room that is left. Returns whether the stream has ended. */
static bool deflate_some(inp_atomic_file *file, int mode) {
    file->stream.next_out = file->pending + file->pending_size;
    file->stream.avail_out = (uInt)(sizeof file->pending - file->pending_size);
    int result = deflate(&file->stream, mode);
    file->pending_size = sizeof file->pending - file->stream.avail_out;
    if (result != Z_OK && result != Z_STREAM_END) file->failure = EIO;
    return result == Z_STREAM_END;
}

bool inp_atomic_file_write(inp_atomic_file *file, inprof_text bytes) {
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

bool inp_atomic_file_commit(inp_atomic_file *file, inprof_error *error) {
    while (file->gzip && !file->failure && !deflate_some(file, Z_FINISH))
        flush(file);
    flush(file);
    errno = file->failure;
    bool good = file->failure ? inp_fail_errno(error, "cannot write %s", file->replacement.path)
                              : inp_replacement_commit(&file->replacement, error);
    inp_atomic_file_discard(file);
    return good;
}

void inp_atomic_file_discard(inp_atomic_file *file) {
    inp_replacement_end(&file->replacement);
    release(file);
}
