#include "retention/expiry.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "recording/archive.h"
#include "recording/block_cursor.h"
#include "recording/block_writer.h"
#include "recording/chunk_writer.h"
#include "recording/msgpack/pack.h"
#include "recording/segment_summary.h"
#include "retention/compaction.h"

#define LAST_FILE_KEY "expired_file"

/* What has expired of one user's files in one directory. */
typedef struct count {
    char name[INP_LONGEST_FILE_NAME]; /* It is kept in this file. */
    uint64_t samples;
    int64_t end; /* The latest of them were written then. */
    char last_file[INP_LONGEST_FILE_NAME];
} count;

static void take_block(const inp_block_cursor *cursor, count *self) {
    uint64_t samples = inp_count_in(inp_cursor_field(cursor, "counters"), "expired");
    if (samples) self->samples = samples;
    self->end = (int64_t)inp_count_in(&cursor->body.data, "time");
    const msgpack_object *value = inp_cursor_field(cursor, LAST_FILE_KEY);
    inprof_text name;
    if (value && inp_unpack_text(value, &name) && name.size < sizeof self->last_file)
        snprintf(self->last_file, sizeof self->last_file, "%.*s", (int)name.size, name.data);
}

/* False if there is a count, and it cannot be read. */
static bool read_count(const inp_inventory *inventory, int directory_fd, uid_t owner, count *self) {
    *self = (count){0};
    snprintf(self->name, sizeof self->name, INP_EXPIRED_NAME, inp_inventory_archive_id(inventory),
             owner);
    struct stat status;
    int fd = inp_own_file_open(directory_fd, self->name, O_RDONLY, &status);
    if (fd < 0) return errno == ENOENT;
    inp_block_cursor cursor;
    bool is_open = inp_cursor_begin(&cursor, fd, 0, (uint64_t)status.st_size);
    while (is_open && status.st_uid == owner && inp_cursor_next(&cursor) == INP_BLOCK_WHOLE)
        take_block(&cursor, self);
    inp_cursor_end(&cursor);
    close(fd);
    return is_open;
}

/* The count borrows the `process` map of what goes, so that it has the tree's mode and tags. With
 * an id of its own, it adds to the counters of that process's other segments. */
static bool rename_process(inp_buffer *packed, int directory_fd, const count *self) {
    static const char key[] = "\xa2id\xb0";
    /* Counts in other directories must not pass for this one when they are read together. */
    struct stat directory;
    if (fstat(directory_fd, &directory) != 0) return false;
    inp_id_text id =
        inp_id_text_of(inp_text_fingerprint(directory.st_ino, inp_text_of(self->name)));
    char *at = memmem(packed->data, packed->size, key, strlen(key));
    if (!at || at + strlen(key) + strlen(id.text) > packed->data + packed->size) return false;
    memcpy(at + strlen(key), id.text, sizeof id.text - 1);
    return true;
}

static bool pack_count(const count *self, inprof_text process, inp_buffer *out) {
    inp_chunk_writer *writer = inp_chunk_writer_new(process);
    if (!writer) return false;
    inp_chunk_counters(writer, &(inp_counters){.expired = self->samples});
    bool good = inp_chunk_end_block(writer, self->end, out);
    inp_chunk_writer_free(writer);
    size_t start = inp_block_begin(out);
    msgpack_packer packer = inp_packer_for(out);
    msgpack_pack_map(&packer, 2);
    inp_pack_integer_field(&packer, "time", self->end);
    inp_pack_text_field(&packer, LAST_FILE_KEY, inp_text_of(self->last_file));
    return inp_block_end(out, start) && good;
}

static bool replace_count(int directory_fd, const count *self, inprof_text bytes,
                          const struct stat *model) {
    char unfinished[sizeof self->name + 8];
    snprintf(unfinished, sizeof unfinished, ".%s" INP_UNFINISHED_SUFFIX, self->name);
    unlinkat(directory_fd, unfinished, 0);
    int fd = inp_own_file_create(directory_fd, unfinished, model);
    if (fd < 0) return false;
    bool done = inp_file_write_at(fd, 0, bytes);
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, model->st_mtim});
    done =
        close(fd) == 0 && done && renameat(directory_fd, unfinished, directory_fd, self->name) == 0;
    if (!done) unlinkat(directory_fd, unfinished, 0);
    return done;
}

static void add_file(const inp_inventory *inventory, const inp_inventory_file *file, int fd,
                     uint64_t size, count *self) {
    inp_segment_summary summary = {0};
    const inp_inventory_process *process = inp_inventory_process_of(inventory, file);
    if (process && inp_segment_summarize(fd, size, &summary) &&
        file->own.name.number == process->newest)
        summary.samples += summary.expired;
    inp_archive_scan scan = {fd, .size = process ? 0 : size};
    for (inp_archive_entry entry; inp_archive_next(&scan, &entry);) {
        summary.samples += entry.samples;
        if ((int64_t)entry.end > summary.end) summary.end = (int64_t)entry.end;
    }
    self->samples += summary.samples;
    if (summary.end > self->end) self->end = summary.end;
    memcpy(self->last_file, file->own.text, sizeof self->last_file);
}

static bool count_file(const inp_inventory *inventory, int directory_fd,
                       const inp_inventory_file *file) {
    struct stat status;
    int fd = inp_own_file_open(directory_fd, file->own.text, O_RDONLY, &status);
    if (fd < 0) return false;
    count total;
    inp_buffer process = {0}, bytes = {0};
    bool done = status.st_uid == file->status.st_uid &&
                read_count(inventory, directory_fd, status.st_uid, &total) &&
                inp_segment_read_provenance(fd, &(inp_provenance){0}, &process) &&
                rename_process(&process, directory_fd, &total);
    if (done) add_file(inventory, file, fd, (uint64_t)status.st_size, &total);
    done = done && pack_count(&total, inp_buffer_text(&process), &bytes) &&
           replace_count(directory_fd, &total, inp_buffer_text(&bytes), &status);
    inp_buffer_free(&process);
    inp_buffer_free(&bytes);
    close(fd);
    return done;
}

static bool may_remove(const inp_inventory_file *file) {
    return geteuid() == 0 || geteuid() == file->status.st_uid;
}

static bool finish_removal(inp_inventory *inventory, int directory_fd,
                           const inp_inventory_file *counter) {
    count total;
    if (!read_count(inventory, directory_fd, counter->own.name.owner, &total)) return false;
    INP_EACH_INVENTORY_FILE(inventory, file) {
        if (strcmp(file->own.text, total.last_file) == 0 &&
            strcmp(file->own.subdirectory, counter->own.subdirectory) == 0 &&
            file->status.st_uid == counter->own.name.owner &&
            inp_inventory_is_of_ended(inventory, file))
            return inp_inventory_remove(directory_fd, file);
    }
    return true;
}

bool inp_expiry_resume(inp_inventory *inventory) {
    bool good = true;
    INP_EACH_INVENTORY_FILE(inventory, file) {
        if (file->own.name.kind != INP_FILE_EXPIRED || !may_remove(file)) continue;
        int directory_fd = inp_own_file_open_directory(inventory->top, &file->own);
        good &= directory_fd >= 0 && finish_removal(inventory, directory_fd, file);
        if (directory_fd >= 0) close(directory_fd);
    }
    return good;
}

uint64_t inp_ended_size(const inp_inventory *inventory) {
    uint64_t size = 0;
    INP_EACH_INVENTORY_FILE(inventory, file) {
        if (inp_inventory_is_of_ended(inventory, file) || file->own.name.kind == INP_FILE_EXPIRED)
            size += (uint64_t)file->status.st_size;
    }
    return size;
}

void inp_expire(inp_inventory *inventory, uint64_t allowance) {
    uint64_t size = inp_ended_size(inventory);
    if (size <= allowance) return;
    qsort(inventory->files.data, INP_COUNT(inventory->files, inp_inventory_file),
          sizeof(inp_inventory_file), inp_inventory_compare_ages);
    bool has_removed = false, is_stuck = false;
    INP_EACH_INVENTORY_FILE(inventory, file) {
        if (is_stuck || size <= allowance ||
            (has_removed && inp_inventory_is_out_of_time(inventory)))
            break;
        if (!inp_inventory_is_of_ended(inventory, file) || !may_remove(file)) continue;
        int directory_fd = inp_own_file_open_directory(inventory->top, &file->own);
        if (directory_fd < 0) continue;
        uint64_t freed = (uint64_t)file->status.st_size;
        if ((file->own.name.kind == INP_FILE_ARCHIVE ||
             !inp_own_file_has_live_file(directory_fd, &file->own)) &&
            count_file(inventory, directory_fd, file)) {
            is_stuck = !inp_inventory_remove(directory_fd, file);
            has_removed = true;
            size -= freed;
        }
        close(directory_fd);
    }
}
