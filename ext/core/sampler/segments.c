#include "sampler/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "format/file_names.h"
#include "os/file.h"

enum { SHARES = 8 };

static int open_segment(const inp_segments *segments, uint32_t number, int flags) {
    return open(inp_segment_path_of(segments->stem, number).text,
                flags | O_WRONLY | O_NOFOLLOW | O_CLOEXEC, 0666);
}

static void hold_or_close(inp_segments *segments, int fd) {
    int cause = errno;
    if (segments->held >= 0 && segments->held != fd) close(segments->held);
    segments->held = segments->may_hold ? fd : -1;
    if (!segments->may_hold && fd >= 0) close(fd);
    errno = cause;
}

static bool begin_segment(inp_segments *segments, uint32_t number) {
    int fd = open_segment(segments, number, O_CREAT | O_EXCL);
    if (fd < 0) return false;
    hold_or_close(segments, fd);
    segments->newest = number;
    *inp_segments_newest(segments) = (inp_segment){0};
    return true;
}

bool inp_segments_create(inp_segments *segments, const char *stem, uint64_t max_size) {
    *segments = (inp_segments){.max_size = max_size, .held = -1};
    snprintf(segments->stem, sizeof segments->stem, "%s", stem);
    return begin_segment(segments, 0);
}

bool inp_segments_append(inp_segments *segments, inprof_text blocks, uint64_t samples) {
    int fd = segments->held >= 0 ? segments->held : open_segment(segments, segments->newest, 0);
    if (fd < 0) return false;
    inp_segment *newest = inp_segments_newest(segments);
    bool written = inp_file_write_at(fd, newest->size, blocks);
    int cause = errno;
    if (written) {
        newest->size += blocks.size;
        newest->samples += samples;
    } else if (ftruncate(fd, (off_t)newest->size) == 0) {
        errno = cause;
    }
    hold_or_close(segments, fd);
    return written;
}

static uint64_t total_size(const inp_segments *segments) {
    uint64_t size = 0;
    for (uint32_t number = segments->oldest; number <= segments->newest; number++)
        size += segments->kept[number % INP_MOST_SEGMENTS].size;
    return size;
}

bool inp_segments_rotate(inp_segments *segments, bool is_reluctant) {
    uint64_t share = segments->max_size / SHARES;
    if (inp_segments_newest(segments)->size < (is_reluctant ? 2 * share : share) ||
        !begin_segment(segments, segments->newest + 1))
        return false;
    while (segments->oldest + 1 < segments->newest &&
           total_size(segments) + share > segments->max_size) {
        unlink(inp_segment_path_of(segments->stem, segments->oldest).text);
        segments->expired += segments->kept[segments->oldest++ % INP_MOST_SEGMENTS].samples;
    }
    return true;
}

void inp_segments_hold(inp_segments *segments, bool hold) {
    segments->may_hold = hold;
    /* Opened at once, because the host may soon give up the right to. */
    hold_or_close(segments, hold ? open_segment(segments, segments->newest, 0) : -1);
}

void inp_segments_remove_all(inp_segments *segments) {
    for (uint32_t number = segments->oldest; number <= segments->newest; number++)
        unlink(inp_segment_path_of(segments->stem, number).text);
}
