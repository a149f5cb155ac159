#include "push/backlog/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/file.h"
#include "recording/file_names.h"

/* A line is an id, a space, a watermark, and a line feed. A lock on it is the right to push. */
enum { ID_SIZE = 16, WATERMARK_SIZE = 18, LINE_SIZE = ID_SIZE + WATERMARK_SIZE + 2 };

/* A lock on this byte, which no file reaches, is the right to add a line. */
#define APPENDING ((off_t)1 << 30)

typedef struct checkpoint_file {
    int fd;
    char *path;
    dev_t device;
    ino_t inode;
    inp_table ids;    /* This has the uint64_t id of each line that has been read. */
    inp_buffer lines; /* This has the uint32_t line number of each of `ids`. */
    uint32_t line_count;
} checkpoint_file;

static bool lock(const checkpoint_file *self, int command, short type, off_t start, off_t size) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = size};
    return fcntl(self->fd, command, &range) == 0;
}

uint64_t inp_push_checkpoint_key(const inp_destination *destination) {
    inp_buffer text = {0};
    inp_destination_address(destination, &text);
    inp_buffer_printf(&text, "\n%s\n%s", destination->tenant ? destination->tenant : "",
                      destination->service);
    uint64_t key = inp_text_fingerprint(INP_FINGERPRINT_SEED, inp_buffer_text(&text));
    inp_buffer_free(&text);
    return key;
}

/* Leaves `self` as it was if it fails. */
static bool open_file(checkpoint_file *self, const char *path) {
    struct stat file = {0};
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0) return false;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || file.st_nlink > 1) {
        close(fd);
        errno = EINVAL;
        return false;
    }
    self->fd = fd;
    self->device = file.st_dev;
    self->inode = file.st_ino;
    return true;
}

bool inp_push_checkpoint_add_directory(inp_push_checkpoint *checkpoint, const char *directory,
                                       const inp_destination *destination, inprof_error *error) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/" INP_PUSH_CHECKPOINT_NAME, directory,
             inp_push_checkpoint_key(destination));
    checkpoint_file added = {.ids.key_size = sizeof(uint64_t)};
    if (!open_file(&added, path))
        return inp_fail_errno(error, "cannot note in %s what has been pushed", directory);
    bool is_known = false;
    for (size_t i = 0; i < INP_COUNT(checkpoint->files, checkpoint_file); i++)
        is_known |= INP_ITEMS(checkpoint->files, checkpoint_file)[i].inode == added.inode &&
                    INP_ITEMS(checkpoint->files, checkpoint_file)[i].device == added.device;
    if (!is_known && (added.path = strdup(path)) &&
        inp_buffer_append(&checkpoint->files, &added, sizeof added))
        return true;
    free(added.path);
    close(added.fd);
    return is_known || inp_fail_memory(error);
}

static bool read_line(const checkpoint_file *self, uint32_t number, char line[LINE_SIZE + 1]) {
    line[LINE_SIZE] = '\0';
    return pread(self->fd, line, LINE_SIZE, (off_t)number * LINE_SIZE) == LINE_SIZE;
}

static bool write_line(const checkpoint_file *self, uint32_t number, uint64_t id,
                       int64_t watermark) {
    char line[64];
    snprintf(line, sizeof line, "%016" PRIx64 " %*" PRId64 "\n", id, WATERMARK_SIZE, watermark);
    return inp_file_write_at(self->fd, (uint64_t)number * LINE_SIZE,
                             (inprof_text){line, LINE_SIZE});
}

static bool read_new_lines(checkpoint_file *self) {
    for (char line[LINE_SIZE + 1]; read_line(self, self->line_count, line); self->line_count++) {
        bool added;
        errno = ENOMEM;
        if (inp_table_intern(&self->ids, &(uint64_t){strtoull(line, NULL, 16)}, sizeof(uint64_t),
                             &added) == INP_NO_INDEX ||
            (added && !inp_buffer_append(&self->lines, &self->line_count, sizeof(uint32_t))))
            return false;
    }
    return true;
}

static uint32_t line_of(const checkpoint_file *self, uint64_t id) {
    uint32_t index = inp_table_find(&self->ids, &id, sizeof id);
    return index < INP_COUNT(self->lines, uint32_t) ? INP_ITEMS(self->lines, uint32_t)[index]
                                                    : INP_NO_INDEX;
}

static bool claim_in(checkpoint_file *self, uint64_t id, int64_t *watermark) {
    if (!lock(self, F_OFD_SETLKW, F_WRLCK, APPENDING, 1)) return false;
    bool good =
        read_new_lines(self) &&
        (line_of(self, id) != INP_NO_INDEX ||
         (write_line(self, self->line_count, id, INP_NEVER_PUSHED) && read_new_lines(self)));
    int cause = errno;
    lock(self, F_OFD_SETLK, F_UNLCK, APPENDING, 1);
    errno = cause;
    uint32_t number = line_of(self, id);
    char line[LINE_SIZE + 1];
    if (!good || !lock(self, F_OFD_SETLK, F_WRLCK, (off_t)number * LINE_SIZE, LINE_SIZE) ||
        !read_line(self, number, line))
        return false;
    int64_t noted = strtoll(line + ID_SIZE, NULL, 10);
    if (noted > *watermark && noted < INT64_MAX / 2) *watermark = noted;
    return true;
}

/* The id of a sampled process is a number already, and stays recognisable. */
uint64_t inp_push_checkpoint_id(inprof_text id) {
    char digits[ID_SIZE + 1] = "", *end = digits;
    if (id.size == ID_SIZE) memcpy(digits, id.data, ID_SIZE);
    uint64_t number = strtoull(digits, &end, 16);
    return end == digits + ID_SIZE ? number : inp_text_fingerprint(INP_FINGERPRINT_SEED, id);
}

bool inp_push_checkpoint_claim(inp_push_checkpoint *checkpoint, uint64_t id, int64_t *watermark) {
    *watermark = INP_NEVER_PUSHED;

    if (checkpoint->files.size == 0) return true;

    for (size_t i = 0; i < INP_COUNT(checkpoint->files, checkpoint_file); i++)
        if (!claim_in(INP_ITEMS(checkpoint->files, checkpoint_file) + i, id, watermark))
            return false;
    checkpoint->ids.key_size = sizeof id;
    bool added = false;
    uint32_t entry = inp_table_intern(&checkpoint->ids, &id, sizeof id, &added);
    if (added) inp_buffer_append(&checkpoint->watermarks, watermark, sizeof *watermark);
    errno = ENOMEM;
    return entry < INP_COUNT(checkpoint->watermarks, int64_t);
}

static uint64_t id_at(const inp_push_checkpoint *checkpoint, uint32_t entry) {
    return INP_ITEMS(checkpoint->ids.keys, uint64_t)[entry];
}

static int64_t *watermark_of(const inp_push_checkpoint *checkpoint, uint64_t id) {
    uint32_t entry = inp_table_find(&checkpoint->ids, &id, sizeof id);
    return entry < INP_COUNT(checkpoint->watermarks, int64_t)
               ? INP_ITEMS(checkpoint->watermarks, int64_t) + entry
               : NULL;
}

bool inp_push_checkpoint_has_claimed(const inp_push_checkpoint *checkpoint, uint64_t id) {
    return watermark_of(checkpoint, id) != NULL;
}

int64_t inp_push_checkpoint_watermark(const inp_push_checkpoint *checkpoint, uint64_t id) {
    const int64_t *watermark = watermark_of(checkpoint, id);
    return watermark ? *watermark : INP_NEVER_PUSHED;
}

bool inp_push_checkpoint_write(inp_push_checkpoint *checkpoint, uint64_t id, int64_t watermark) {
    int64_t *known = watermark_of(checkpoint, id);
    if (known) *known = watermark;
    for (size_t i = 0; known && i < INP_COUNT(checkpoint->files, checkpoint_file); i++) {
        const checkpoint_file *self = INP_ITEMS(checkpoint->files, checkpoint_file) + i;
        uint32_t number = line_of(self, id);
        if (number != INP_NO_INDEX && !write_line(self, number, id, watermark)) return false;
    }
    return true;
}

void inp_push_checkpoint_roll_back(inp_push_checkpoint *checkpoint, uint64_t id, int64_t watermark,
                                   int64_t before) {
    if (inp_push_checkpoint_has_claimed(checkpoint, id)) {
        if (inp_push_checkpoint_watermark(checkpoint, id) == watermark)
            inp_push_checkpoint_write(checkpoint, id, before);
        return;
    }
    for (size_t i = 0; i < INP_COUNT(checkpoint->files, checkpoint_file); i++) {
        checkpoint_file *self = INP_ITEMS(checkpoint->files, checkpoint_file) + i;
        int64_t noted = INP_NEVER_PUSHED;
        if (!claim_in(self, id, &noted)) continue;
        if (noted == watermark) write_line(self, line_of(self, id), id, before);
        lock(self, F_OFD_SETLK, F_UNLCK, (off_t)line_of(self, id) * LINE_SIZE, LINE_SIZE);
    }
}

/* The locks are released explicitly, since a parent may have a copy of the descriptor. */
static void forget_lines(checkpoint_file *self) {
    lock(self, F_OFD_SETLK, F_UNLCK, 0, 0);
    inp_table_clear(&self->ids);
    inp_buffer_clear(&self->lines);
    self->line_count = 0;
}

/* Reopens a file that has been removed or replaced, and returns whether its lines must be written
 * again. The old file serves for as long as no new one can be made. */
static bool renew(checkpoint_file *self) {
    struct stat file;
    checkpoint_file old = *self;
    bool is_elsewhere =
        lstat(self->path, &file) != 0 || file.st_ino != self->inode || file.st_dev != self->device;
    if (is_elsewhere && open_file(self, self->path)) {
        lock(&old, F_OFD_SETLK, F_UNLCK, 0, 0);
        close(old.fd);
        return true;
    }
    return lseek(self->fd, 0, SEEK_END) < (off_t)self->line_count * LINE_SIZE;
}

void inp_push_checkpoint_repair(inp_push_checkpoint *checkpoint) {
    for (size_t i = 0; i < INP_COUNT(checkpoint->files, checkpoint_file); i++) {
        checkpoint_file *self = INP_ITEMS(checkpoint->files, checkpoint_file) + i;
        if (!renew(self)) continue;
        forget_lines(self);
        for (uint32_t entry = 0; entry < INP_COUNT(checkpoint->watermarks, int64_t); entry++) {
            uint64_t id = id_at(checkpoint, entry);
            int64_t *watermark = INP_ITEMS(checkpoint->watermarks, int64_t) + entry;
            if (claim_in(self, id, watermark)) write_line(self, line_of(self, id), id, *watermark);
        }
    }
}

/* The new file gets its name once it is whole, so that a kill loses no watermark. */
static bool replace_file(const char *path, const inp_push_checkpoint *content) {
    char unfinished[PATH_MAX + 64];
    snprintf(unfinished, sizeof unfinished, "%s" INP_UNFINISHED_SUFFIX, path);
    unlink(unfinished);
    checkpoint_file fresh = {.fd = open(unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (fresh.fd < 0) return false;
    bool good = true;
    for (uint32_t entry = 0; good && entry < content->ids.count; entry++)
        good = write_line(&fresh, entry, id_at(content, entry),
                          INP_ITEMS(content->watermarks, int64_t)[entry]);
    good = close(fresh.fd) == 0 && good && rename(unfinished, path) == 0;
    if (!good) unlink(unfinished);
    return good;
}

void inp_push_checkpoint_prune(inp_push_checkpoint *checkpoint, const inp_table *kept) {
    inp_push_checkpoint pruned = {.ids.key_size = sizeof(uint64_t)};
    bool good = INP_COUNT(checkpoint->files, checkpoint_file) == 1;
    for (uint32_t entry = 0; good && entry < INP_COUNT(checkpoint->watermarks, int64_t); entry++) {
        uint64_t id = id_at(checkpoint, entry);
        if (inp_table_find(kept, &id, sizeof id) == INP_NO_INDEX) continue;
        good = inp_table_intern(&pruned.ids, &id, sizeof id, NULL) != INP_NO_INDEX &&
               inp_buffer_append(&pruned.watermarks, watermark_of(checkpoint, id), sizeof(int64_t));
    }
    if (good && replace_file(INP_ITEMS(checkpoint->files, checkpoint_file)->path, &pruned)) {
        inp_push_checkpoint before = {.ids = checkpoint->ids, .watermarks = checkpoint->watermarks};
        checkpoint->ids = pruned.ids;
        checkpoint->watermarks = pruned.watermarks;
        pruned = before;
        inp_push_checkpoint_repair(checkpoint);
    }
    inp_push_checkpoint_close(&pruned);
}

void inp_push_checkpoint_close(inp_push_checkpoint *checkpoint) {
    for (size_t i = 0; i < INP_COUNT(checkpoint->files, checkpoint_file); i++) {
        checkpoint_file *self = INP_ITEMS(checkpoint->files, checkpoint_file) + i;
        forget_lines(self);
        close(self->fd);
        free(self->path);
        inp_table_free(&self->ids);
        inp_buffer_free(&self->lines);
    }
    inp_buffer_free(&checkpoint->files);
    inp_table_free(&checkpoint->ids);
    inp_buffer_free(&checkpoint->watermarks);
}
