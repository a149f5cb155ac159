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

/* A line is an id, a space, a mark, and a line feed. A lock on it is the right to push. */
enum { ID_SIZE = 16, MARK_SIZE = 18, LINE_SIZE = ID_SIZE + MARK_SIZE + 2 };

/* A lock on this byte, which no file reaches, is the right to add a line. */
#define APPENDING ((off_t)1 << 30)

typedef struct book {
    int fd;
    char *path;
    dev_t device;
    ino_t inode;
    inp_table ids;    /* uint64_t */
    inp_buffer lines; /* uint32_t: where each of those is */
    uint32_t line_count;
} book;

static bool lock(const book *self, int command, short type, off_t start, off_t size) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = size};
    return fcntl(self->fd, command, &range) == 0;
}

uint64_t inp_ledger_key(const inp_destination *destination) {
    inp_buffer text = {0};
    inp_destination_address(destination, &text);
    inp_buffer_printf(&text, "\n%s\n%s", destination->tenant ? destination->tenant : "",
                      destination->service);
    uint64_t key = inp_text_fingerprint(INP_FINGERPRINT_SEED, inp_buffer_text(&text));
    inp_buffer_free(&text);
    return key;
}

/* Leaves the book as it was if it fails. */
static bool open_file(book *self, const char *path) {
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

bool inp_ledger_add_directory(inp_ledger *ledger, const char *directory,
                              const inp_destination *destination, inprof_error *error) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/" INP_LEDGER_NAME, directory, inp_ledger_key(destination));
    book added = {.ids.key_size = sizeof(uint64_t)};
    if (!open_file(&added, path))
        return inp_fail_errno(error, "cannot note in %s what has been pushed", directory);
    bool is_known = false;
    for (size_t i = 0; i < INP_COUNT(ledger->books, book); i++)
        is_known |= INP_ITEMS(ledger->books, book)[i].inode == added.inode &&
                    INP_ITEMS(ledger->books, book)[i].device == added.device;
    if (!is_known && (added.path = strdup(path)) &&
        inp_buffer_append(&ledger->books, &added, sizeof added))
        return true;
    free(added.path);
    close(added.fd);
    return is_known || inp_fail_memory(error);
}

static bool read_line(const book *self, uint32_t number, char line[LINE_SIZE + 1]) {
    line[LINE_SIZE] = '\0';
    return pread(self->fd, line, LINE_SIZE, (off_t)number * LINE_SIZE) == LINE_SIZE;
}

static bool write_line(const book *self, uint32_t number, uint64_t id, int64_t mark) {
    char line[64];
    snprintf(line, sizeof line, "%016" PRIx64 " %*" PRId64 "\n", id, MARK_SIZE, mark);
    return inp_file_write_at(self->fd, (uint64_t)number * LINE_SIZE,
                             (inprof_text){line, LINE_SIZE});
}

static bool read_new_lines(book *self) {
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

static uint32_t line_of(const book *self, uint64_t id) {
    uint32_t index = inp_table_find(&self->ids, &id, sizeof id);
    return index < INP_COUNT(self->lines, uint32_t) ? INP_ITEMS(self->lines, uint32_t)[index]
                                                    : INP_NO_INDEX;
}

static bool claim_in(book *self, uint64_t id, int64_t *mark) {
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
    if (noted > *mark && noted < INT64_MAX / 2) *mark = noted;
    return true;
}

/* A sampler's id is a number already, and stays recognisable. */
static uint64_t number_of(inprof_text id) {
    char digits[ID_SIZE + 1] = "", *end = digits;
    if (id.size == ID_SIZE) memcpy(digits, id.data, ID_SIZE);
    uint64_t number = strtoull(digits, &end, 16);
    return end == digits + ID_SIZE ? number : inp_text_fingerprint(INP_FINGERPRINT_SEED, id);
}

bool inp_ledger_claim(inp_ledger *ledger, inprof_text id, uint32_t *entry, int64_t *mark) {
    *mark = INP_NEVER_PUSHED;
    *entry = 0;
    if (ledger->books.size == 0) return true;
    uint64_t number = number_of(id);
    for (size_t i = 0; i < INP_COUNT(ledger->books, book); i++)
        if (!claim_in(INP_ITEMS(ledger->books, book) + i, number, mark)) return false;
    ledger->ids.key_size = sizeof number;
    bool added = false;
    *entry = inp_table_intern(&ledger->ids, &number, sizeof number, &added);
    if (added) inp_buffer_append(&ledger->marks, mark, sizeof *mark);
    errno = ENOMEM;
    return *entry < INP_COUNT(ledger->marks, int64_t);
}

uint64_t inp_ledger_id(const inp_ledger *ledger, uint32_t entry) {
    return INP_ITEMS(ledger->ids.keys, uint64_t)[entry];
}

uint32_t inp_ledger_entry(const inp_ledger *ledger, uint64_t id) {
    return inp_table_find(&ledger->ids, &id, sizeof id);
}

static int64_t *mark_of(const inp_ledger *ledger, uint64_t id) {
    uint32_t entry = inp_ledger_entry(ledger, id);
    return entry < INP_COUNT(ledger->marks, int64_t) ? INP_ITEMS(ledger->marks, int64_t) + entry
                                                     : NULL;
}

bool inp_ledger_has_claimed(const inp_ledger *ledger, uint64_t id) {
    return mark_of(ledger, id) != NULL;
}

int64_t inp_ledger_mark(const inp_ledger *ledger, uint64_t id) {
    const int64_t *mark = mark_of(ledger, id);
    return mark ? *mark : INP_NEVER_PUSHED;
}

bool inp_ledger_write(inp_ledger *ledger, uint64_t id, int64_t mark) {
    int64_t *known = mark_of(ledger, id);
    if (known) *known = mark;
    for (size_t i = 0; known && i < INP_COUNT(ledger->books, book); i++) {
        const book *self = INP_ITEMS(ledger->books, book) + i;
        uint32_t number = line_of(self, id);
        if (number != INP_NO_INDEX && !write_line(self, number, id, mark)) return false;
    }
    return true;
}

void inp_ledger_take_back(inp_ledger *ledger, uint64_t id, int64_t mark, int64_t before) {
    if (inp_ledger_has_claimed(ledger, id)) {
        if (inp_ledger_mark(ledger, id) == mark) inp_ledger_write(ledger, id, before);
        return;
    }
    for (size_t i = 0; i < INP_COUNT(ledger->books, book); i++) {
        book *self = INP_ITEMS(ledger->books, book) + i;
        int64_t noted = INP_NEVER_PUSHED;
        if (!claim_in(self, id, &noted)) continue;
        if (noted == mark) write_line(self, line_of(self, id), id, before);
        lock(self, F_OFD_SETLK, F_UNLCK, (off_t)line_of(self, id) * LINE_SIZE, LINE_SIZE);
    }
}

/* The locks are given up by themselves, since a parent may have a copy of the descriptor. */
static void forget_lines(book *self) {
    lock(self, F_OFD_SETLK, F_UNLCK, 0, 0);
    inp_table_clear(&self->ids);
    inp_buffer_clear(&self->lines);
    self->line_count = 0;
}

/* Returns whether its lines have to be written again. The old file serves while no new one can be
 * made. */
static bool renew(book *self) {
    struct stat file;
    book old = *self;
    bool is_elsewhere =
        lstat(self->path, &file) != 0 || file.st_ino != self->inode || file.st_dev != self->device;
    if (is_elsewhere && open_file(self, self->path)) {
        lock(&old, F_OFD_SETLK, F_UNLCK, 0, 0);
        close(old.fd);
        return true;
    }
    return lseek(self->fd, 0, SEEK_END) < (off_t)self->line_count * LINE_SIZE;
}

void inp_ledger_mend(inp_ledger *ledger) {
    for (size_t i = 0; i < INP_COUNT(ledger->books, book); i++) {
        book *self = INP_ITEMS(ledger->books, book) + i;
        if (!renew(self)) continue;
        forget_lines(self);
        for (uint32_t entry = 0; entry < INP_COUNT(ledger->marks, int64_t); entry++) {
            uint64_t id = inp_ledger_id(ledger, entry);
            int64_t *mark = INP_ITEMS(ledger->marks, int64_t) + entry;
            if (claim_in(self, id, mark)) write_line(self, line_of(self, id), id, *mark);
        }
    }
}

/* The new file gets its name once it is whole, so that a kill loses no mark. */
static bool replace_file(const char *path, const inp_ledger *content) {
    char unfinished[PATH_MAX + 64];
    snprintf(unfinished, sizeof unfinished, "%s" INP_UNFINISHED_SUFFIX, path);
    unlink(unfinished);
    book fresh = {.fd = open(unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (fresh.fd < 0) return false;
    bool good = true;
    for (uint32_t entry = 0; good && entry < content->ids.count; entry++)
        good = write_line(&fresh, entry, inp_ledger_id(content, entry),
                          INP_ITEMS(content->marks, int64_t)[entry]);
    good = close(fresh.fd) == 0 && good && rename(unfinished, path) == 0;
    if (!good) unlink(unfinished);
    return good;
}

void inp_ledger_narrow(inp_ledger *ledger, const inp_table *kept) {
    inp_ledger narrowed = {.ids.key_size = sizeof(uint64_t)};
    bool good = INP_COUNT(ledger->books, book) == 1;
    for (uint32_t entry = 0; good && entry < INP_COUNT(ledger->marks, int64_t); entry++) {
        uint64_t id = inp_ledger_id(ledger, entry);
        if (inp_table_find(kept, &id, sizeof id) == INP_NO_INDEX) continue;
        good = inp_table_intern(&narrowed.ids, &id, sizeof id, NULL) != INP_NO_INDEX &&
               inp_buffer_append(&narrowed.marks, mark_of(ledger, id), sizeof(int64_t));
    }
    if (good && replace_file(INP_ITEMS(ledger->books, book)->path, &narrowed)) {
        inp_ledger before = {.ids = ledger->ids, .marks = ledger->marks};
        ledger->ids = narrowed.ids;
        ledger->marks = narrowed.marks;
        narrowed = before;
        inp_ledger_mend(ledger);
    }
    inp_ledger_close(&narrowed);
}

void inp_ledger_close(inp_ledger *ledger) {
    for (size_t i = 0; i < INP_COUNT(ledger->books, book); i++) {
        book *self = INP_ITEMS(ledger->books, book) + i;
        forget_lines(self);
        close(self->fd);
        free(self->path);
        inp_table_free(&self->ids);
        inp_buffer_free(&self->lines);
    }
    inp_buffer_free(&ledger->books);
    inp_table_free(&ledger->ids);
    inp_buffer_free(&ledger->marks);
}
