#include "io/atomic_file.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "files/file.h"
#include "files/replacement.h"
#include "io/gzip.h"
#include "platform/libc.h"

/* Bytes are gathered until there are this many to write. */
enum { WRITE_SIZE = 64 << 10 };

struct inp_atomic_file {
    inp_replacement replacement;
    inp_gzip *gzip; /* This is NULL for a plain file. */
    inp_buffer pending;
    uint64_t written;
    int failure; /* This is the errno of the first failure, or 0. */
};

static void release(inp_atomic_file *file) {
    inp_gzip_free(file->gzip);
    inp_buffer_free(&file->pending);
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
    if (!file || (gzip && !(file->gzip = inp_gzip_new()))) {
        free(file);
        inp_fail_memory(error);
        return NULL;
    }
    if (inp_replacement_begin(&file->replacement, path, most != ACCESSPERMS, error)) return file;
    release(file);
    return NULL;
}

static void flush(inp_atomic_file *file) {
    if (!file->failure &&
        !inp_file_write_at(file->replacement.fd, file->written, inp_buffer_text(&file->pending)))
        file->failure = errno;
    file->written += file->pending.size;
    file->pending.size = 0;
}

static void add(inp_atomic_file *file, inprof_text piece, bool is_last) {
    if (file->failure) return;
    if (file->gzip)
        inp_gzip_write(file->gzip, piece, is_last, &file->pending);
    else if (piece.size)
        inp_buffer_append(&file->pending, piece.data, piece.size);
    if (file->pending.failed) file->failure = ENOMEM;
    if (is_last || file->pending.size >= WRITE_SIZE) flush(file);
}

bool inp_atomic_file_write(inp_atomic_file *file, inprof_text bytes) {
    while (bytes.size) {
        inprof_text piece = {bytes.data, bytes.size < WRITE_SIZE ? bytes.size : WRITE_SIZE};
        add(file, piece, false);
        bytes = inp_text_from(bytes, piece.size);
    }
    return !file->failure;
}

bool inp_atomic_file_commit(inp_atomic_file *file, inprof_error *error) {
    add(file, (inprof_text){0}, true);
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
