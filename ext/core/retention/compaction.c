#include "retention/compaction.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files/file.h"
#include "os/capture/system.h"
#include "recording/archive.h"
#include "recording/marks.h"
#include "recording/segment_summary.h"

/* To copy a larger segment would keep the drain thread from its rings for too long. */
enum { LARGEST_SEGMENT = 2 << 20 };

/* An archive is read through before it is added to, and expires as a whole. */
enum { SMALLEST_ARCHIVE = 16 << 10, LARGEST_ARCHIVE = 32 << 20, SHARES = 8 };

enum { MOST_LEFT_ALONE = 4 };

/* The files of one user in one directory, and the archive that they go into. */
typedef struct batch {
    inp_inventory *inventory;
    inp_inventory_file *files, *end;
    uint64_t full_size;
    int directory_fd;
    int archive; /* It is -1 if the next entry needs a new one. */
    struct stat status;
    uint64_t number;
    inp_buffer bytes;
} batch;

static bool is_to_move(const inp_inventory *inventory, const inp_inventory_file *file) {
    return file->own.name.kind == INP_FILE_SEGMENT && inp_inventory_is_of_ended(inventory, file) &&
           file->status.st_size <= LARGEST_SEGMENT && inp_own_file_may_change(&file->status);
}

bool inp_compaction_is_due(const inp_inventory *inventory) {
    size_t count = 0;
    bool has_begun = false;
    INP_EACH_INVENTORY_FILE(inventory, file) {
        count += is_to_move(inventory, file);
        has_begun |= inp_file_is_of_tree(file->own.name.kind);
    }
    return count > (has_begun ? 0 : MOST_LEFT_ALONE);
}

static void leave_archive(batch *self) {
    if (self->archive >= 0) close(self->archive);
    self->archive = -1;
}

/* Only the last entry can have outlived the compactor that was to remove its segment's own file. */
static bool remove_leftover(batch *self, const inp_archive_entry *last) {
    for (inp_inventory_file *file = self->files; file < self->end; file++) {
        const inp_file_name *name = &file->own.name;
        if (name->kind == INP_FILE_SEGMENT && name->id == last->id && name->number == last->number)
            return inp_inventory_remove(self->directory_fd, file);
    }
    return true;
}

/* Nothing is written where an entry was cut short, since a reader may have seen its first block. */
static bool resume_archive(batch *self) {
    const inp_inventory_file *newest = NULL;
    for (const inp_inventory_file *file = self->files; file < self->end; file++)
        if (file->own.name.kind == INP_FILE_ARCHIVE &&
            (!newest || file->own.name.number > newest->own.name.number))
            newest = file;
    if (!newest) return true;
    self->number = newest->own.name.number;
    self->archive = inp_own_file_open(self->directory_fd, newest->own.text, O_RDWR, &self->status);
    bool is_writable = self->archive >= 0;
    if (!is_writable)
        self->archive =
            inp_own_file_open(self->directory_fd, newest->own.text, O_RDONLY, &self->status);
    if (self->archive < 0 || self->status.st_uid != newest->own.name.owner) return false;

    inp_archive_scan scan = {self->archive, .size = (uint64_t)self->status.st_size};
    inp_archive_entry last = {0};
    for (inp_archive_entry entry; inp_archive_next(&scan, &entry);)
        last = entry;
    bool is_cut = scan.offset < scan.size;
    scan.is_damaged |= inp_archive_was_truncated(&scan, self->directory_fd, "");
    if (is_cut && !scan.is_damaged && is_writable &&
        ftruncate(self->archive, (off_t)scan.offset) != 0)
        return false;
    if (!last.id && !scan.is_damaged) unlinkat(self->directory_fd, newest->own.text, 0);
    if (is_cut || !is_writable || !last.id) leave_archive(self);
    return remove_leftover(self, &last);
}

typedef struct archive_name {
    char text[INP_LONGEST_FILE_NAME];
} archive_name;

static archive_name name_archive(const batch *self, uid_t owner) {
    archive_name name;
    snprintf(name.text, sizeof name.text, INP_ARCHIVE_NAME,
             inp_inventory_archive_id(self->inventory), owner, self->number);
    return name;
}

/* Its number is the time, so that no follower takes it for one that has been removed. */
static bool begin_archive(batch *self, const struct stat *segment) {
    uint64_t now = (uint64_t)inp_wall_time();
    self->number = now > self->number ? now : self->number + 1;
    self->archive =
        inp_own_file_create(self->directory_fd, name_archive(self, segment->st_uid).text, segment);
    return self->archive >= 0 && fstat(self->archive, &self->status) == 0;
}

/* Nobody may read a segment in the archive who could not read it in its own file. */
static bool narrow_mode(batch *self, const struct stat *segment) {
    mode_t allowed = 0600 | (segment->st_gid == self->status.st_gid ? segment->st_mode & 0066 : 0);
    if (!(self->status.st_mode & 0777 & ~allowed)) return true;
    self->status.st_mode &= allowed;
    return fchmod(self->archive, self->status.st_mode) == 0;
}

/* Packs what is to be appended. False if the segment has to stay where it is. */
static bool pack_entry(batch *self, const inp_inventory_file *file, int fd, uint64_t size) {
    const inp_inventory_process *process = inp_inventory_process_of(self->inventory, file);
    const inp_provenance *known = &process->provenance;
    uint64_t number = file->own.name.number;
    inp_segment_summary summary;
    if (!inp_segment_summarize(fd, size, &summary)) return false;
    inp_buffer_clear(&self->bytes);
    if (self->archive < 0) {
        inp_buffer packed = {0};
        bool has_map = inp_segment_read_provenance(fd, &(inp_provenance){0}, &packed);
        if (has_map)
            inp_empty_chunk_pack(inp_buffer_text(&packed), known->start, 0, NULL, &self->bytes);
        inp_buffer_free(&packed);
        if (!has_map) return false;
    }
    uint64_t samples = summary.samples + (number == process->newest ? summary.expired : 0);
    inp_archive_pack_entry(&(inp_archive_entry){known->id, known->parent, known->tree,
                                                (uint64_t)file->own.name.pid, number, size,
                                                (uint64_t)summary.end, .samples = samples},
                           &self->bytes);
    char *allowance = inp_buffer_extend(&self->bytes, size);
    return allowance && pread(fd, allowance, size, 0) == (ssize_t)size;
}

typedef enum outcome { MOVED, PASSED_OVER, NO_ROOM, LEFT_TWICE } outcome;

static outcome append_entry(batch *self, const struct stat *segment) {
    if ((self->archive < 0 && !begin_archive(self, segment)) || !narrow_mode(self, segment))
        return NO_ROOM;
    if (inp_file_write_at(self->archive, (uint64_t)self->status.st_size,
                          inp_buffer_text(&self->bytes))) {
        self->status.st_size += (off_t)self->bytes.size;
        /* The time of an archive is that of its latest samples, and not that of their move. */
        futimens(self->archive, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, segment->st_mtim});
        return MOVED;
    }
    if (self->status.st_size == 0 &&
        unlinkat(self->directory_fd, name_archive(self, segment->st_uid).text, 0) == 0)
        return NO_ROOM;
    /* The next round takes away what has been written. */
    return lseek(self->archive, 0, SEEK_END) > self->status.st_size ? LEFT_TWICE : NO_ROOM;
}

static outcome move_segment(batch *self, inp_inventory_file *file) {
    if (inp_own_file_has_live_file(self->directory_fd, &file->own)) return PASSED_OVER;
    struct stat status;
    int fd = inp_own_file_open(self->directory_fd, file->own.text, O_RDONLY, &status);
    if (fd < 0) return PASSED_OVER;
    if ((uint64_t)(self->status.st_size + status.st_size) > self->full_size) leave_archive(self);
    bool is_fit = status.st_uid == file->status.st_uid && inp_own_file_may_change(&status) &&
                  status.st_size <= LARGEST_SEGMENT;
    outcome result = PASSED_OVER;
    if (is_fit && status.st_size == 0)
        result = MOVED;
    else if (is_fit && pack_entry(self, file, fd, (uint64_t)status.st_size))
        result = append_entry(self, &status);
    close(fd);
    return result == MOVED && !inp_inventory_remove(self->directory_fd, file) ? LEFT_TWICE : result;
}

static bool move_batch(batch *self, bool *has_moved) {
    const inp_inventory_file *first = self->files;
    while (first < self->end && !is_to_move(self->inventory, first))
        first++;
    if (first == self->end) return true;
    self->directory_fd = inp_own_file_open_directory(self->inventory->top, &first->own);
    if (self->directory_fd < 0) return false;
    outcome result = faccessat(self->directory_fd, ".", W_OK, AT_EACCESS) != 0 ? NO_ROOM
                     : resume_archive(self)                                    ? PASSED_OVER
                                                                               : LEFT_TWICE;
    for (inp_inventory_file *file = self->files; file < self->end && result < NO_ROOM; file++) {
        if (!is_to_move(self->inventory, file)) continue;
        if (*has_moved && inp_inventory_is_out_of_time(self->inventory)) break;
        result = move_segment(self, file);
        *has_moved |= result == MOVED;
    }
    leave_archive(self);
    inp_buffer_free(&self->bytes);
    close(self->directory_fd);
    return result != LEFT_TWICE;
}

static int compare_batches(const inp_inventory_file *a, const inp_inventory_file *b) {
    int order = strcmp(a->own.subdirectory, b->own.subdirectory);
    return order ? order
                 : (a->status.st_uid > b->status.st_uid) - (a->status.st_uid < b->status.st_uid);
}

static int compare_files(const void *left, const void *right) {
    int order = compare_batches(left, right);
    return order ? order : inp_inventory_compare_ages(left, right);
}

bool inp_compact(inp_inventory *inventory, uint64_t max_size, bool *has_moved) {
    inp_inventory_file *files = INP_ITEMS(inventory->files, inp_inventory_file);
    size_t count = INP_COUNT(inventory->files, inp_inventory_file);
    if (count) qsort(files, count, sizeof *files, compare_files);
    uint64_t full_size = max_size / SHARES < LARGEST_ARCHIVE ? max_size / SHARES : LARGEST_ARCHIVE;
    if (full_size < SMALLEST_ARCHIVE) full_size = SMALLEST_ARCHIVE;
    bool is_sound = true;
    for (size_t at = 0, end; at < count; at = end) {
        for (end = at + 1; end < count && compare_batches(files + at, files + end) == 0;)
            end++;
        batch self = {inventory, files + at, files + end, full_size, .archive = -1};
        is_sound &= move_batch(&self, has_moved);
    }
    return is_sound;
}
