#include "recorder/segments.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "recording/file_names.h"

enum { SHARES = 8 };

/* This is some minutes of a busy process's samples. */
enum { LARGEST_BACKLOG = 4 << 20 };

/* Something else may lie under the next names. */
enum { MOST_NAMES_TRIED = 64 };

static inp_segment_path path_of(const inp_segments *segments, const inp_segment *segment) {
    return inp_segment_path_of(segments->stem, segment->number);
}

static void keep_or_close(inp_segments *segments, int fd) {
    int cause = errno;
    if (segments->kept_fd >= 0 && segments->kept_fd != fd) close(segments->kept_fd);
    segments->kept_fd = segments->may_keep_open ? fd : -1;
    if (!segments->may_keep_open && fd >= 0) close(fd);
    errno = cause;
}

static void note_numbers(inp_segments *segments) {
    segments->newest = segments->current.number;
    segments->oldest = segments->finished.size ? INP_ITEMS(segments->finished, inp_segment)->number
                                               : segments->newest;
}

/* Makes the segment's file, under its own number or the first free one after that. */
static int create_file(const inp_segments *segments, inp_segment *segment) {
    errno = ENOENT;
    if (segments->is_barred) return -1;
    for (int tried = 1;; tried++, segment->number++) {
        int fd = inp_segment_create(segment, path_of(segments, segment).text);
        if (fd >= 0 || errno != EEXIST || tried == MOST_NAMES_TRIED) return fd;
    }
}

static inp_segment next_segment(const inp_segments *segments) {
    return (inp_segment){.number = segments->current.number + 1, .max_size = segments->max_size};
}

bool inp_segments_create(inp_segments *segments, const char *stem, uint64_t max_size) {
    *segments = (inp_segments){.max_size = max_size, .current.max_size = max_size, .kept_fd = -1};
    snprintf(segments->stem, sizeof segments->stem, "%s", stem);
    stat("/", &segments->root);
    int fd = inp_segment_create(&segments->current, path_of(segments, &segments->current).text);
    keep_or_close(segments, fd);
    return fd >= 0;
}

bool inp_segments_have_same_root(const inp_segments *segments) {
    struct stat root;
    return stat("/", &root) == 0 && root.st_dev == segments->root.st_dev &&
           root.st_ino == segments->root.st_ino;
}

inp_presence inp_segments_find(const inp_segments *segments, const char *path, struct stat *file) {
    if (lstat(path, file) == 0) return INP_PRESENT;
    return (errno == ENOENT || errno == ENOTDIR) && inp_segments_have_same_root(segments)
               ? INP_ABSENT
               : INP_OUT_OF_REACH;
}

static bool is_intact(const inp_segments *segments, const inp_segment *segment, int kept_fd) {
    struct stat file;
    inp_presence presence = inp_segments_find(segments, path_of(segments, segment).text, &file);
    if (presence == INP_OUT_OF_REACH && (kept_fd < 0 || fstat(kept_fd, &file) != 0)) return true;
    return presence != INP_ABSENT && inp_segment_is(segment, &file);
}

bool inp_segments_can_continue(const inp_segments *segments) {
    return segments->failure || is_intact(segments, &segments->current, segments->kept_fd);
}

static bool append_to_file(inp_segments *segments, inprof_text blocks) {
    inp_segment *current = &segments->current;
    int fd = segments->kept_fd;
    if (fd < 0) fd = inp_segment_open(current, path_of(segments, current).text);
    if (fd < 0) {
        int cause = errno;
        bool has_gone = !inp_segments_can_continue(segments);
        errno = cause;
        return has_gone;
    }
    bool written = inp_segment_write(fd, current->size, blocks);
    keep_or_close(segments, fd);
    return written;
}

static bool append_to_backlog(inp_segments *segments, inprof_text blocks) {
    bool kept = segments->backlog.size + blocks.size <= LARGEST_BACKLOG &&
                inp_buffer_append(&segments->backlog, blocks.data, blocks.size);
    segments->backlog.failed = false;
    errno = segments->failure;
    return kept;
}

bool inp_segments_append(inp_segments *segments, inprof_text blocks, uint64_t samples,
                         int64_t time) {
    if (!(segments->failure ? append_to_backlog : append_to_file)(segments, blocks)) return false;
    inp_segment_add(&segments->current, blocks, samples, time);
    segments->written += samples;
    return true;
}

bool inp_segments_retry(inp_segments *segments) {
    if (!segments->failure) return false;
    inp_segment *current = &segments->current;
    int fd = create_file(segments, current);
    bool written = fd >= 0 && inp_segment_write(fd, 0, inp_buffer_text(&segments->backlog));
    segments->failure = written ? 0 : errno;
    note_numbers(segments);
    if (written) {
        inp_buffer_free(&segments->backlog);
        keep_or_close(segments, fd);
    } else if (fd >= 0) {
        close(fd);
        unlink(path_of(segments, current).text);
    }
    return written;
}

static void count_removed(inp_segments *segments, uint64_t samples, int64_t time) {
    if (samples == 0) return;
    if ((uint64_t)time > segments->removed_until) segments->removed_until = (uint64_t)time;
    segments->removed += samples;
}

/* Returns whether any of the segment is left. */
static bool check(inp_segments *segments, inp_segment *segment, int kept_fd) {
    if (is_intact(segments, segment, kept_fd)) return true;
    uint64_t samples = segment->samples;
    inp_segment_recover(segment, path_of(segments, segment).text);
    count_removed(segments, samples - segment->samples, segment->time);
    return segment->size > 0;
}

static void move_on(inp_segments *segments, bool keeps_current, inp_segment next, int fd) {
    if (keeps_current) inp_buffer_append(&segments->finished, &segments->current, sizeof next);
    segments->finished.failed = false;
    segments->current = next;
    keep_or_close(segments, fd);
    note_numbers(segments);
}

void inp_segments_begin_anew(inp_segments *segments) {
    if (segments->failure) return;
    move_on(segments, check(segments, &segments->current, segments->kept_fd),
            next_segment(segments), -1);
    segments->failure = ENOENT;
    inp_segments_retry(segments);
}

bool inp_segments_check_finished(inp_segments *segments) {
    inp_segment *finished = INP_ITEMS(segments->finished, inp_segment);
    uint64_t removed = segments->removed;
    size_t kept = 0;
    for (size_t i = 0; i < INP_COUNT(segments->finished, inp_segment); i++)
        if (check(segments, &finished[i], -1)) finished[kept++] = finished[i];
    segments->finished.size = kept * sizeof *finished;
    note_numbers(segments);
    return segments->removed != removed;
}

bool inp_segments_rotate(inp_segments *segments, bool is_reluctant) {
    const inp_segment *current = &segments->current;
    uint64_t share = segments->max_size / SHARES;
    /* Under a very small bound, the block that opens a segment would be enough to end it. */
    if (segments->failure || current->writes < 2 ||
        current->size < (is_reluctant ? 2 * share : share))
        return false;
    inp_segment next = next_segment(segments);
    int fd = create_file(segments, &next);
    if (fd >= 0) move_on(segments, true, next, fd);
    return fd >= 0;
}

uint64_t inp_segments_size(const inp_segments *segments) {
    uint64_t size = segments->current.size;
    for (size_t i = 0; i < INP_COUNT(segments->finished, inp_segment); i++)
        size += INP_ITEMS(segments->finished, inp_segment)[i].size;
    return size;
}

/* Room is kept for the current segment to reach its share. The one before it holds the latest
 * samples, and stays whatever its size, unless the bound has been lowered since it began. */
static bool has_to_expire(const inp_segments *segments) {
    size_t count = INP_COUNT(segments->finished, inp_segment);
    uint64_t share = segments->max_size / SHARES, size = segments->current.size;
    if (count == 0 ||
        (count == 1 && INP_ITEMS(segments->finished, inp_segment)->max_size <= segments->max_size))
        return false;
    return inp_segments_size(segments) + (size < share ? share - size : 0) > segments->max_size;
}

bool inp_segments_expire(inp_segments *segments) {
    if (!has_to_expire(segments)) return false;
    inp_segments_check_finished(segments); /* Only its own files may be removed. */
    while (has_to_expire(segments)) {
        inp_segment *oldest = INP_ITEMS(segments->finished, inp_segment);
        unlink(path_of(segments, oldest).text);
        segments->expired += oldest->samples;
        segments->finished.size -= sizeof *oldest;
        memmove(oldest, oldest + 1, segments->finished.size);
    }
    note_numbers(segments);
    return true;
}

void inp_segments_keep_open(inp_segments *segments, bool keeps) {
    const inp_segment *current = &segments->current;
    segments->may_keep_open = keeps;
    /* It is opened at once, because the host may soon give up the right to. */
    keep_or_close(segments, keeps && !segments->failure
                                ? inp_segment_open(current, path_of(segments, current).text)
                                : -1);
}

void inp_segments_remove_all(inp_segments *segments) {
    for (uint32_t number = segments->oldest; number <= segments->newest; number++)
        unlink(inp_segment_path_of(segments->stem, number).text);
}

void inp_segments_close(inp_segments *segments) {
    if (segments->failure)
        count_removed(segments, segments->current.samples, segments->current.time);
    inp_buffer_free(&segments->backlog);
    inp_buffer_free(&segments->finished);
}
