#include "output/membership.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files/file.h"
#include "files/linux/file_lock.h"
#include "os/capture/system.h"
#include "os/mapping.h"

/* The first line is one of these. They have no space, unlike the lines of unsampled processes. */
enum { STATE_SIZE = 9 };
static const char sampling[] = "sampling\n", stopped[] = "finished\n";

enum { OPEN_FLAGS = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC };

/* The file's name is a dot, the id, and a suffix. */
static uint64_t id_of(const char *path) {
    return strtoull(strrchr(path, '/') + 2, NULL, 16);
}

static int open_tree(const char *path, inp_tree_file_open_mode entry) {
    if (entry != INP_TREE_FILE_OPEN) {
        int fd = open(path, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, 0666);
        if (fd >= 0) inp_file_write_at(fd, 0, (inprof_text){sampling, STATE_SIZE});
        if (fd >= 0 || entry == INP_TREE_FILE_CREATE) return fd;
    }
    int fd = open(path, O_RDWR | OPEN_FLAGS);
    return fd < 0 && errno != ENOENT ? open(path, O_RDONLY | OPEN_FLAGS) : fd;
}

static void keep(inp_membership *self, void *mapping) {
    void *oldest = self->mappings[INP_MOST_TREE_FILES - 1];
    for (size_t i = INP_MOST_TREE_FILES - 1; i > 0; i--)
        self->mappings[i] = self->mappings[i - 1];
    self->mappings[0] = mapping;
    inp_unmap(oldest, STATE_SIZE);
}

bool inp_membership_enter(inp_membership *self, const char *path, inp_tree_file_open_mode entry) {
    int fd = open_tree(path, entry);
    if (fd < 0) return false;
    /* The locks come first, since one that maps the file no longer counts as starting. */
    if (!self->is_passive) inp_file_lock(fd, INP_SHARED);
    if (!self->is_passive && !self->id_lock) self->id_lock = inp_number_lock(id_of(path));
    struct stat file = {0};
    bool is_regular = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    bool may_write = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
    void *mapping = is_regular ? mmap(NULL, STATE_SIZE, PROT_READ | (may_write ? PROT_WRITE : 0),
                                      MAP_SHARED, fd, 0)
                               : MAP_FAILED;
    if (mapping != MAP_FAILED) keep(self, mapping);
    self->device = file.st_dev;
    self->inode = file.st_ino;
    close(fd);
    self->is_locked = !self->is_passive && inp_tree_file_is_in_use(path);
    return true;
}

void inp_membership_leave(inp_membership *self) {
    inp_membership held = *self;
    *self = (inp_membership){0};
    for (size_t i = 0; i < INP_MOST_TREE_FILES; i++)
        inp_unmap(held.mappings[i], STATE_SIZE);
    inp_unmap(held.id_lock, 1);
}

void inp_membership_hide(const inp_membership *self, bool hides) {
    int advice = hides ? MADV_DONTFORK : MADV_DOFORK;
    for (size_t i = 0; i < INP_MOST_TREE_FILES && self->mappings[i]; i++)
        madvise(self->mappings[i], STATE_SIZE, advice);
    if (self->id_lock) madvise(self->id_lock, 1, advice);
}

/* The kernel makes the store, which then fails without a fault if the file has been cut short. */
static bool store_stop(void *mapping) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
    bool stored = write(ends[1], stopped, STATE_SIZE) == STATE_SIZE &&
                  read(ends[0], mapping, STATE_SIZE) == STATE_SIZE;
    close(ends[0]);
    close(ends[1]);
    return stored;
}

void inp_membership_announce_stop(const inp_membership *self, const char *path) {
    int fd = open(path, O_WRONLY | OPEN_FLAGS);
    struct stat file;
    bool is_written = fd >= 0 && fstat(fd, &file) == 0 && inp_membership_is_of(self, &file) &&
                      inp_file_write_at(fd, 0, (inprof_text){stopped, STATE_SIZE});
    if (fd >= 0) close(fd);
    for (size_t i = is_written; i < INP_MOST_TREE_FILES && self->mappings[i]; i++)
        store_stop(self->mappings[i]);
}

static bool shows(const void *mapping, const char *state) {
    char line[STATE_SIZE];
    return mapping && inp_read_own_memory(line, (uintptr_t)mapping, STATE_SIZE) &&
           memcmp(line, state, STATE_SIZE) == 0;
}

bool inp_membership_sees_stop(const inp_membership *self) {
    for (size_t i = 0; i < INP_MOST_TREE_FILES; i++)
        if (shows(self->mappings[i], stopped)) return true;
    return false;
}

bool inp_tree_file_is_in_use(const char *path) {
    int fd = open(path, O_RDONLY | OPEN_FLAGS);
    if (fd < 0) return errno != ENOENT; /* Who cannot tell must not take it for dead. */
    char line[STATE_SIZE];
    bool is_stopped =
        read(fd, line, STATE_SIZE) == STATE_SIZE && memcmp(line, stopped, STATE_SIZE) == 0;
    bool is_in_use = !is_stopped && (inp_file_is_locked(fd) || inp_number_is_locked(id_of(path)));
    close(fd);
    return is_in_use;
}

bool inp_tree_file_will_be_restored(const char *path) {
    return access(path, F_OK) != 0 && inp_number_is_locked(id_of(path));
}
