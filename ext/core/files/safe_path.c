#include "files/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "platform/file_system.h"

/* Linux follows at most this many symbolic links in one path. */
enum { MOST_LINKS = 40 };

/* This is a path that is being followed. The functions that move it on return an errno. */
typedef struct walk {
    inp_entry *entry;    /* This is the directory reached, and the next name in it. */
    char rest[PATH_MAX]; /* This is the part of the path after that name. */
    int links;
    bool is_refused;
    uid_t link_owner;
} walk;

bool inp_is_planted(const struct stat *directory, mode_t writers, uid_t owner) {
    return (directory->st_mode & S_ISVTX) && (directory->st_mode & writers) &&
           owner != directory->st_uid && owner != geteuid();
}

static int enter(walk *self, const char *name, int flags) {
    int next = openat(self->entry->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
    if (next < 0) return errno;
    if (self->entry->directory >= 0) close(self->entry->directory);
    self->entry->directory = next;
    return 0;
}

/* A path that ends in a slash ends in the component ".". */
static int take_component(walk *self) {
    const char *start = self->rest + strspn(self->rest, "/");
    size_t size = strcspn(start, "/");
    if (size > NAME_MAX) return ENAMETOOLONG;
    snprintf(self->entry->name, sizeof self->entry->name, "%.*s", size ? (int)size : 1,
             size ? start : ".");
    memmove(self->rest, start + size, strlen(start + size) + 1);
    return 0;
}

/* The link's target is read after its owner has been checked. That is safe in a shared directory,
 * since it is sticky: nobody whose link would be refused can replace a link that is not. */
static int follow(walk *self, uid_t owner) {
    struct stat directory;
    if (++self->links > MOST_LINKS) return ELOOP;
    if (fstat(self->entry->directory, &directory) != 0) return errno;
    self->link_owner = owner;
    self->is_refused = inp_is_planted(&directory, S_IWOTH, owner);
    if (self->is_refused) return EACCES;

    if (*self->rest && inp_has_magic_links(self->entry->directory))
        return enter(self, self->entry->name, 0);

    char text[PATH_MAX];
    ssize_t size = readlinkat(self->entry->directory, self->entry->name, text, sizeof text);
    if (size <= 0) return size ? errno : ENOENT;
    size_t rest_size = strlen(self->rest) + 1;
    if ((size_t)size + rest_size > sizeof self->rest) return ENAMETOOLONG;
    memmove(self->rest + size, self->rest, rest_size);
    memcpy(self->rest, text, (size_t)size);
    return *text == '/' ? enter(self, "/", 0) : 0;
}

/* Passes one component, and sets `*has_arrived` if that is the last and no link. */
static int step(walk *self, bool *has_arrived) {
    int failure = take_component(self);
    if (failure) return failure;
    bool is_last = !*self->rest;
    failure = is_last ? 0 : enter(self, self->entry->name, O_NOFOLLOW);
    if (!is_last && !failure) return 0;

    struct stat found;
    if (fstatat(self->entry->directory, self->entry->name, &found, AT_SYMLINK_NOFOLLOW) != 0) {
        *has_arrived = is_last && errno == ENOENT;
        return *has_arrived ? 0 : errno;
    }
    if (S_ISLNK(found.st_mode)) return follow(self, found.st_uid);
    *has_arrived = is_last;
    return is_last ? 0 : S_ISDIR(found.st_mode) ? failure : ENOTDIR;
}

bool inp_path_resolve(const char *path, inp_entry *entry, inprof_error *error) {
    walk self = {.entry = entry};
    entry->directory = AT_FDCWD;
    int failure = snprintf(self.rest, sizeof self.rest, "%s", path) >= PATH_MAX
                      ? ENAMETOOLONG
                      : enter(&self, *path == '/' ? "/" : ".", 0);
    for (bool has_arrived = false; !failure && !has_arrived;)
        failure = step(&self, &has_arrived);
    if (!failure) return true;

    if (entry->directory >= 0) close(entry->directory);
    entry->directory = -1;
    errno = failure;
    if (self.is_refused)
        inp_fail(error, INPROF_SYSTEM,
                 "cannot write %s: %s is a symbolic link of another user (uid %u) in a shared "
                 "directory. Choose another place",
                 path, entry->name, self.link_owner);
    else
        inp_fail_errno(error, "cannot write %s", path);
    errno = failure;
    return false;
}

bool inp_path_check_links(const char *path, inprof_error *error) {
    inp_entry entry;
    if (!inp_path_resolve(path, &entry, error)) return errno == ENOENT;
    close(entry.directory);
    return true;
}
