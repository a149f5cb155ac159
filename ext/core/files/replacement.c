#include "files/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/random.h"
#include "files/file.h"
#include "platform/acl.h"
#include "platform/file_system.h"
#include "platform/libc.h"

static bool fail(const inp_replacement *self, inprof_error *error) {
    return inp_fail_errno(error, "cannot write %s", self->path);
}

static bool may_write(const inp_replacement *self, const char *name) {
    return faccessat(self->target.directory, name, W_OK, AT_EACCESS) == 0;
}

static bool refuse_kind(const inp_replacement *self, inprof_error *error) {
    return inp_fail(error, INPROF_SYSTEM, "cannot write %s: it is not a regular file", self->path);
}

/* Fails unless the existing file that has the target's name may be replaced. */
static bool admit(const inp_replacement *self, const struct stat *old, inprof_error *error) {
    const inp_entry *target = &self->target;
    if (!S_ISREG(old->st_mode)) return refuse_kind(self, error);
    struct stat directory;
    if (fstat(target->directory, &directory) != 0) return fail(self, error);
    /* This is the rule of fs.protected_regular=2. Keeping the owner would hand over the content. */
    if (inp_is_planted(&directory, S_IWOTH | S_IWGRP, old->st_uid))
        return inp_fail(error, INPROF_SYSTEM,
                        "cannot write %s: it is a file of another user (uid %u) in a shared "
                        "directory. Remove it, or choose another place",
                        self->path, old->st_uid);
    /* A process that has given up root still replaces root's file, since root can read the new. */
    bool may_take_over = old->st_uid == 0 && (old->st_mode & S_IWUSR) &&
                         !(directory.st_mode & S_ISVTX) && may_write(self, ".");
    return may_take_over || may_write(self, target->name) || fail(self, error);
}

/* Checks the file that has the target's name at this moment. `old` gets a mode of 0 if there is
 * none. */
static bool examine(const inp_replacement *self, struct stat *old, inprof_error *error) {
    if (fstatat(self->target.directory, self->target.name, old, AT_SYMLINK_NOFOLLOW) == 0)
        return admit(self, old, error);
    *old = (struct stat){0};
    return (errno == ENOENT && may_write(self, ".")) || fail(self, error);
}

static bool find(inp_replacement *self, const char *path, struct stat *old, inprof_error *error) {
    *self = (inp_replacement){.path = path, .fd = -1};
    if (!inp_path_resolve(path, &self->target, error)) return false;
    /* Only the kernel can follow a link such as /dev/stdout to a pipe. */
    if (stat(path, old) == 0 && !S_ISREG(old->st_mode)) return refuse_kind(self, error);
    return examine(self, old, error);
}

bool inp_replacement_check(const char *path, struct stat *existing, inprof_error *error) {
    inp_replacement self;
    bool is_allowed = find(&self, path, existing, error);
    inp_replacement_end(&self);
    return is_allowed;
}

static void name_temporary(char name[INP_TEMPORARY_NAME_SIZE]) {
    snprintf(name, INP_TEMPORARY_NAME_SIZE, ".inprof-%d-%" PRIx64 ".tmp", getpid(), inp_random());
}

/* A new file gets its mode from the umask, so this is not mkstemp. A replacement stays private
 * until it is complete, and has no name if the file alone can be written. */
static bool create_temporary(inp_replacement *self, const struct stat *old) {
    name_temporary(self->temporary);
    mode_t mode = old->st_mode ? old->st_mode & DEFFILEMODE : DEFFILEMODE;
    if (old->st_mode || self->is_private) mode &= S_IRWXU;
    self->fd = (int)TEMP_FAILURE_RETRY(openat(self->target.directory, self->temporary,
                                              O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (self->fd >= 0) return true;
    *self->temporary = '\0';
    if (old->st_mode && (errno == EACCES || errno == EROFS)) self->fd = inp_open_anonymous_file();
    return self->fd >= 0;
}

bool inp_replacement_begin(inp_replacement *self, const char *path, bool is_private,
                           inprof_error *error) {
    struct stat old;
    bool is_allowed = find(self, path, &old, error);
    self->is_private = is_private;
    if (is_allowed && (create_temporary(self, &old) || fail(self, error))) return true;
    inp_replacement_end(self);
    return false;
}

/* Another save may have replaced the file since it was examined, so the rules apply to the one that
 * is opened, and `old` gets its status. */
static int open_old(const inp_replacement *self, struct stat *old, int access,
                    inprof_error *error) {
    int fd = openat(self->target.directory, self->target.name,
                    access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, old) == 0 ? admit(self, old, error) : fail(self, error)) return fd;
    if (fd >= 0) close(fd);
    return -1;
}

/* Copies the owner, group, mode and access control list, and returns whether all were copied. The
 * order is such that no step lets in a reader whom the old file kept out, wherever it fails. */
static bool copy_access(int from, const struct stat *old, int to, bool is_private) {
    struct stat made;
    if (fstat(to, &made) != 0) return false;
    mode_t mode = old->st_mode & (is_private ? S_IRWXU : ACCESSPERMS);
    bool keeps_group = made.st_gid == old->st_gid || fchown(to, (uid_t)-1, old->st_gid) == 0;
    if (!keeps_group) {
        if (inp_acl_may_exist(from)) return false;
        mode_t of_both = mode & mode >> 3 & S_IRWXO;
        mode = (mode_t)((mode & S_IRWXU) | of_both << 3 | of_both);
    }
    if (!is_private && !inp_acl_copy(from, to)) return false;
    return fstat(to, &made) == 0 && ((made.st_mode & ALLPERMS) == mode || fchmod(to, mode) == 0) &&
           (made.st_uid == old->st_uid || fchown(to, old->st_uid, (gid_t)-1) == 0) && keeps_group;
}

bool inp_replacement_adopt(inp_replacement *self, int directory, const char *name, int fd) {
    int parent = self->target.directory;
    struct stat empty, adopted, linked;
    if (!*self->temporary || fstat(self->fd, &empty) != 0 || fstat(fd, &adopted) != 0 ||
        empty.st_dev != adopted.st_dev || !copy_access(self->fd, &empty, fd, false))
        return false;
    char temporary[sizeof self->temporary];
    name_temporary(temporary);
    if (linkat(directory, name, parent, temporary, 0) != 0) return false;
    bool is_same = fstatat(parent, temporary, &linked, AT_SYMLINK_NOFOLLOW) == 0 &&
                   linked.st_ino == adopted.st_ino;
    unlinkat(parent, is_same ? self->temporary : temporary, 0);
    if (!is_same) return false;
    close(self->fd);
    self->fd = fd;
    memcpy(self->temporary, temporary, sizeof temporary);
    return true;
}

static bool keep_access(const inp_replacement *self, struct stat *old) {
    int fd = open_old(self, old, O_RDONLY, NULL);
    if (fd < 0) return false;
    bool is_kept = copy_access(fd, old, self->fd, self->is_private);
    close(fd);
    return is_kept;
}

/* Some file systems report a full disk only at fsync. */
static bool synchronize(int fd) {
    return TEMP_FAILURE_RETRY(fsync(fd)) == 0 || errno == EINVAL;
}

/* The room is reserved first, so that a full disk leaves the old content whole. */
static bool copy_content(int from, int to) {
    enum { COPY_SIZE = 64 << 10 };
    off_t size = lseek(from, 0, SEEK_END);
    char *piece = size > 0 && inp_reserve_space(to, size) ? malloc(COPY_SIZE) : NULL;
    off_t at = 0;
    for (ssize_t got; piece && (got = TEMP_FAILURE_RETRY(pread(from, piece, COPY_SIZE, at))) > 0 &&
                      inp_file_write_at(to, (uint64_t)at, (inprof_text){piece, (size_t)got});)
        at += got;
    free(piece);
    return at == size && ftruncate(to, size) == 0 && synchronize(to);
}

/* Writes into the existing file. The name may be another user's hard link to any file, so a file
 * with several names is written only if `is_only_way`. */
static bool overwrite(const inp_replacement *self, bool is_only_way, inprof_error *error) {
    struct stat old;
    int fd = open_old(self, &old, O_WRONLY, error);
    if (fd < 0) return false;
    bool is_too_open = self->is_private && (old.st_mode & (S_IRWXG | S_IRWXO));
    errno = EMLINK;
    bool is_done =
        ((is_only_way || old.st_nlink <= 1) &&
         (!is_too_open || fchmod(fd, old.st_mode & S_IRWXU) == 0) && copy_content(self->fd, fd)) ||
        fail(self, error);
    close(fd);
    return is_done;
}

bool inp_replacement_commit(inp_replacement *self, inprof_error *error) {
    const inp_entry *target = &self->target;
    struct stat old;
    if (!synchronize(self->fd)) return fail(self, error);
    if (!examine(self, &old, error)) return false;
    if (!*self->temporary) return overwrite(self, true, error);
    if (old.st_mode && !keep_access(self, &old) && old.st_nlink == 1 &&
        may_write(self, target->name))
        return overwrite(self, false, error);
    if (renameat(target->directory, self->temporary, target->directory, target->name) == 0) {
        *self->temporary = '\0';
        return true;
    }
    bool is_mount_point = errno == EBUSY;
    return is_mount_point ? overwrite(self, true, error) : fail(self, error);
}

void inp_replacement_end(inp_replacement *self) {
    if (self->fd >= 0) close(self->fd);
    if (*self->temporary) unlinkat(self->target.directory, self->temporary, 0);
    if (self->target.directory >= 0) close(self->target.directory);
}
