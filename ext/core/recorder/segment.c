#include "recorder/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "files/file.h"
#include "recording/block_reader.h"
#include "recording/msgpack/unpack.h"

/* Gives -1 for anything but a regular file. */
static int open_regular(const char *path, int flags, struct stat *file) {
    int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0 || (fstat(fd, file) == 0 && S_ISREG(file->st_mode))) return fd;
    close(fd);
    errno = EINVAL;
    return -1;
}

int inp_segment_create(inp_segment *segment, const char *path) {
    struct stat file;
    int fd = open_regular(path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL, &file);
    if (fd >= 0) segment->inode = file.st_ino;
    return fd;
}

int inp_segment_open(const inp_segment *segment, const char *path) {
    struct stat file;
    int fd = open_regular(path, O_WRONLY | O_APPEND, &file);
    if (fd < 0 || inp_segment_is(segment, &file)) return fd;
    close(fd);
    errno = ESTALE;
    return -1;
}

bool inp_segment_write(int fd, uint64_t size, inprof_text blocks) {
    bool written = inp_file_write_at(fd, size, blocks);
    int cause = errno;
    struct stat file;
    uint64_t end = fstat(fd, &file) == 0 ? (uint64_t)file.st_size : size + blocks.size;
    uint64_t good_end = end;
    if (!written && end > size) good_end = size;
    if (written && end != size + blocks.size && end >= blocks.size) good_end = end - blocks.size;
    if (good_end == end || ftruncate(fd, (off_t)good_end) == 0) errno = cause;
    return written;
}

void inp_segment_add(inp_segment *segment, inprof_text blocks, uint64_t samples, int64_t time) {
    if (segment->writes++ == 0) memcpy(segment->head, blocks.data, sizeof segment->head);
    segment->size += blocks.size;
    segment->samples += samples;
    segment->time = time;
}

bool inp_segment_is(const inp_segment *segment, const struct stat *file) {
    return S_ISREG(file->st_mode) && file->st_nlink > 0 && file->st_ino == segment->inode &&
           (uint64_t)file->st_size == segment->size;
}

static uint64_t samples_in(inprof_text body) {
    inp_unpacked unpacked = {0};
    bool is_map =
        inp_unpack(body, &unpacked) == INP_UNPACK_DONE && unpacked.data.type == MSGPACK_OBJECT_MAP;
    const msgpack_object *value = is_map ? inp_unpack_field(&unpacked.data, "count") : NULL;
    int64_t count = 0;
    if (value) inp_unpack_integer(value, 0, INT64_MAX, &count);
    inp_unpacked_free(&unpacked);
    return (uint64_t)count;
}

/* Counts the whole blocks at the start of the file. False if memory ran out. */
static bool count_blocks(int fd, const inp_segment *segment, uint64_t *size, uint64_t *samples) {
    inp_stream *stream = inp_stream_open(fd, segment->size, NULL, NULL);
    if (!stream) return false;
    inp_block_reader blocks = inp_blocks_of_stream(stream);
    for (inp_block block; inp_blocks_next(&blocks, &block) == INP_BLOCK_WHOLE;) {
        *size = blocks.offset;
        *samples += samples_in(block.body);
    }
    bool is_complete = !blocks.window.failed;
    inp_blocks_free(&blocks);
    inp_stream_close(stream);
    return is_complete;
}

/* A copy will do, but a second name of some other file must not be cut. */
static bool holds_start_of(int fd, const struct stat *file, const inp_segment *segment) {
    char head[sizeof segment->head];
    ssize_t size = pread(fd, head, sizeof head, 0);
    return (file->st_ino == segment->inode || file->st_nlink == 1) && size > 0 &&
           memcmp(head, segment->head, (size_t)size) == 0;
}

void inp_segment_recover(inp_segment *segment, const char *path) {
    uint64_t size = 0, samples = 0;
    struct stat file;
    int fd = open_regular(path, O_RDWR, &file);
    if (fd >= 0 && holds_start_of(fd, &file, segment)) {
        if (!count_blocks(fd, segment, &size, &samples) ||
            (size < (uint64_t)file.st_size && ftruncate(fd, (off_t)size) != 0))
            size = (uint64_t)file.st_size;
        segment->inode = file.st_ino;
    }
    if (fd >= 0) close(fd);
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0) unlink(path);
    segment->size = size;
    if (samples < segment->samples) segment->samples = samples;
}
