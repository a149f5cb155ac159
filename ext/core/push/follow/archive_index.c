#include "push/follow/archive_index.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/capture/system.h"
#include "output/own_files.h"
#include "recording/segment_summary.h"

/* An archive that has been removed takes room on the disk while it is open. */
#define LONGEST_TIME_OPEN (60 * INP_SECOND)

/* This is one archive. If `path` is NULL, it has been removed, and the entry may be used again. */
typedef struct archive {
    char *path;
    uint64_t offset;    /* It has been read up to here. */
    uint64_t number;    /* This is the number in the file's name. */
    uint64_t listed_at; /* It was last seen then, on the monotonic clock. */
    int fd;             /* It is -1 unless the file is kept open. */
    bool is_listed;
} archive;

static archive *archive_at(const inp_archive_index *index, uint32_t number) {
    return INP_ITEMS(index->archives, archive) + number;
}

/* Returns the position of the archive with this path, which it adds if need be. It owns `path`. */
static uint32_t number_archive(inp_archive_index *index, char *path) {
    uint32_t count = (uint32_t)INP_COUNT(index->archives, archive), unused = count;
    for (uint32_t i = 0; i < count; i++) {
        const char *known = archive_at(index, i)->path;
        if (!known) unused = i;
        if (!known || strcmp(known, path) != 0) continue;
        free(path);
        return i;
    }
    if (unused == count && !inp_buffer_extend(&index->archives, sizeof(archive))) {
        free(path);
        return INP_NO_INDEX;
    }
    *archive_at(index, unused) = (archive){.path = path, .fd = -1};
    return unused;
}

static bool add_segment(inp_archive_index *index, inp_segment_key key, const inp_archived *where) {
    bool added = false;
    if (!inp_buffer_append(&index->segments, where, sizeof *where)) return false;
    uint32_t number = inp_table_intern(&index->keys, &key, sizeof key, &added);
    if (!added) index->segments.size -= sizeof *where;
    return number != INP_NO_INDEX;
}

static void read_new_entries(inp_archive_index *index, uint32_t number, int fd, uint64_t size) {
    archive *self = archive_at(index, number);
    inp_archive_scan scan = {fd, size, .offset = self->offset};
    for (inp_archive_entry entry; inp_archive_next(&scan, &entry); self->offset = scan.offset) {
        if (index->tree && entry.tree != index->tree) continue;
        inp_archived where = {entry.offset, entry.size, (int64_t)entry.end, (pid_t)entry.pid,
                              number};
        if (!add_segment(index, (inp_segment_key){entry.id, entry.number}, &where)) return;
    }
}

static void note_file(void *context, int place, const inp_own_file *file) {
    inp_archive_index *index = context;
    if (!inp_file_is_of_tree(file->name.kind) ||
        (index->tree && file->name.id && file->name.id != index->tree))
        return;
    struct stat status;
    int fd = inp_own_file_open(place, file->text, O_RDONLY, &status);
    if (fd < 0) return;
    inp_before_reading(index->hook, fd);
    char *path;
    inp_segment_summary expired;
    if (file->name.kind == INP_FILE_EXPIRED) {
        if (inp_segment_summarize(fd, (uint64_t)status.st_size, &expired) &&
            expired.end > index->expired_until)
            index->expired_until = expired.end;
    } else if (asprintf(&path, "%s/%s/%s", index->directory, file->subdirectory, file->text) >= 0) {
        uint32_t number = number_archive(index, path);
        if (number != INP_NO_INDEX) {
            archive *listed = archive_at(index, number);
            listed->is_listed = true;
            listed->listed_at = inp_monotonic_time();
            listed->number = file->name.number;
            read_new_entries(index, number, fd, (uint64_t)status.st_size);
        }
    }
    close(fd);
}

void inp_archive_index_prune(inp_archive_index *index, const inp_table *processes) {
    inp_table keys = index->keys;
    inp_buffer segments = index->segments;
    index->keys = (inp_table){.key_size = keys.key_size};
    index->segments = (inp_buffer){0};
    for (uint32_t i = 0; i < keys.count; i++) {
        const inp_archived *where = INP_ITEMS(segments, inp_archived) + i;
        inp_segment_key key = INP_ITEMS(keys.keys, inp_segment_key)[i];
        if (archive_at(index, where->archive)->path &&
            (!processes || inp_table_find(processes, &key.id, sizeof key.id) != INP_NO_INDEX))
            add_segment(index, key, where);
    }
    inp_table_free(&keys);
    inp_buffer_free(&segments);
}

static int open_archive(const archive *self) {
    return open(self->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static void close_archive(archive *self) {
    if (self->fd >= 0) close(self->fd);
    self->fd = -1;
}

/* The newest is the one that grows. What it gains can then be read even if it is rotated away. */
static void keep_newest_open(inp_archive_index *index) {
    archive *newest = NULL;
    for (uint32_t i = 0; i < INP_COUNT(index->archives, archive); i++) {
        archive *each = archive_at(index, i);
        if (!each->is_listed) continue;
        close_archive(each);
        if (!newest || each->number > newest->number) newest = each;
    }
    if (newest) newest->fd = open_archive(newest);
}

/* Returns whether an archive that has lost its name still has segments to be read. */
static bool read_unlisted(inp_archive_index *index, uint32_t number) {
    const archive *self = archive_at(index, number);
    struct stat status;
    if (self->fd < 0 || fstat(self->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        inp_monotonic_time() > self->listed_at + LONGEST_TIME_OPEN)
        return false;
    inp_before_reading(index->hook, self->fd);
    read_new_entries(index, number, self->fd, (uint64_t)status.st_size);
    for (uint32_t i = 0; i < index->keys.count; i++)
        if (INP_ITEMS(index->segments, inp_archived)[i].archive == number) return true;
    return false;
}

static void forget_unlisted(inp_archive_index *index) {
    bool has_lost_any = false;
    for (uint32_t i = 0; i < INP_COUNT(index->archives, archive); i++) {
        archive *each = archive_at(index, i);
        if (!each->is_listed && each->path && !read_unlisted(index, i)) {
            close_archive(each);
            free(each->path);
            each->path = NULL;
            has_lost_any = true;
        }
        each->is_listed = false;
    }
    if (has_lost_any) inp_archive_index_prune(index, NULL);
}

void inp_archive_index_update(inp_archive_index *index) {
    index->keys.key_size = sizeof(inp_segment_key);
    int top = inp_own_files_open(index->directory);
    if (top < 0) return;
    if (inp_own_files_list(top, note_file, index)) {
        keep_newest_open(index);
        forget_unlisted(index);
    }
    close(top);
}

const inp_archived *inp_archive_index_find(const inp_archive_index *index, inp_segment_key key) {
    uint32_t number = inp_table_find(&index->keys, &key, sizeof key);
    return number == INP_NO_INDEX ? NULL : INP_ITEMS(index->segments, inp_archived) + number;
}

int inp_archive_index_open(const inp_archive_index *index, const inp_archived *segment) {
    const archive *self = archive_at(index, segment->archive);
    return self->fd >= 0 ? fcntl(self->fd, F_DUPFD_CLOEXEC, 0) : open_archive(self);
}

void inp_archive_index_free(inp_archive_index *index) {
    for (uint32_t i = 0; i < INP_COUNT(index->archives, archive); i++) {
        close_archive(archive_at(index, i));
        free(archive_at(index, i)->path);
    }
    inp_buffer_free(&index->archives);
    inp_table_free(&index->keys);
    inp_buffer_free(&index->segments);
}
