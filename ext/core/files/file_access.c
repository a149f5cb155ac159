#include "files/file_access.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/impersonation.h"

const inp_user inp_nobody = {INP_NOBODY, 1, {INP_NOBODY}};

inp_user inp_user_look_up(uid_t id) {
    inp_user user = {id, 1, {INP_NOBODY}};
    struct passwd entry, *found = NULL;
    char strings[4096];
    if (getpwuid_r(id, &entry, strings, sizeof strings, &found) != 0 || !found) return user;
    int count = INP_MOST_GROUPS;
    user.groups[0] = entry.pw_gid;
    getgrouplist(entry.pw_name, entry.pw_gid, user.groups, &count);
    if (count > 0) user.group_count = count < INP_MOST_GROUPS ? (uint32_t)count : INP_MOST_GROUPS;
    return user;
}

static inp_impersonation *impersonate(const inp_user *user) {
    return inp_impersonate(user->id, user->groups, user->group_count);
}

char *inp_access_resolve(inp_users users, const char *path) {
    inp_impersonation *as_user = users.count ? impersonate(users.list) : NULL;
    char *resolved = realpath(path, NULL);
    inp_impersonation_end(as_user);
    return resolved;
}

/* Judges by the permission bits alone, for when the thread cannot impersonate the user. `wanted` is
 * S_IROTH or S_IXOTH. */
static bool mode_allows(const inp_user *user, const struct stat *status, mode_t wanted) {
    if (status->st_uid == user->id) return status->st_mode & wanted << 6;
    for (uint32_t i = 0; i < user->group_count; i++)
        if (status->st_gid == user->groups[i]) return status->st_mode & wanted << 3;
    return status->st_mode & wanted;
}

static int close_and_fail(int fd, int cause) {
    close(fd);
    errno = cause;
    return -1;
}

/* Gives the directory that holds the last name in `*path`, and leaves that name there. */
static int open_parent(const char **path, const inp_user *judged) {
    int parent = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    *path += strspn(*path, "/");
    for (const char *slash; parent >= 0 && (slash = strchr(*path, '/')); *path = slash + 1) {
        char name[NAME_MAX + 1] = "";
        if (slash - *path > NAME_MAX) return close_and_fail(parent, ENAMETOOLONG);
        memcpy(name, *path, (size_t)(slash - *path));
        int next = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close_and_fail(parent, errno);
        parent = next;
        struct stat status;
        if (parent >= 0 && judged &&
            (fstat(parent, &status) != 0 || !mode_allows(judged, &status, S_IXOTH)))
            return close_and_fail(parent, EACCES);
    }
    return parent;
}

/* An ordinary user's home directory is closed to others as a rule, and yet holds the checkout that
 * their profiles are read beside. So for such a reader only the file's own mode counts. */
static int open_judged(const char *path, const inp_user *judged, struct stat *status) {
    int parent = open_parent(&path, geteuid() == 0 ? judged : NULL);
    if (parent < 0) return -1;
    if (fstatat(parent, *path ? path : ".", status, AT_SYMLINK_NOFOLLOW) != 0)
        return close_and_fail(parent, errno);
    if (!S_ISREG(status->st_mode)) return close_and_fail(parent, EINVAL);
    if (judged && !mode_allows(judged, status, S_IROTH)) return close_and_fail(parent, EACCES);
    int fd = openat(parent, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    close_and_fail(parent, errno);
    if (fd < 0) return -1;
    if (fstat(fd, status) != 0 || !S_ISREG(status->st_mode)) return close_and_fail(fd, EINVAL);
    return !judged || mode_allows(judged, status, S_IROTH) ? fd : close_and_fail(fd, EACCES);
}

static int open_as(const inp_user *user, const char *path, struct stat *status) {
    inp_impersonation *as_user = impersonate(user);
    int fd = open_judged(path, as_user ? NULL : user, status);
    inp_impersonation_end(as_user);
    return fd;
}

int inp_access_open_resolved(inp_users users, const char *path, struct stat *status) {
    if (users.count == 0) return open_judged(path, NULL, status);
    int fd = open_as(users.list, path, status);
    for (size_t i = 1; fd >= 0 && i < users.count; i++) {
        struct stat seen;
        int again = open_as(&users.list[i], path, &seen);
        if (again < 0) return close_and_fail(fd, errno);
        close(again);
        if (seen.st_dev != status->st_dev || seen.st_ino != status->st_ino)
            return close_and_fail(fd, EACCES);
    }
    return fd;
}

int inp_access_open(inp_users users, const char *path, struct stat *status) {
    char *resolved = inp_access_resolve(users, path);
    int fd = resolved ? inp_access_open_resolved(users, resolved, status) : -1, cause = errno;
    free(resolved);
    errno = cause;
    return fd;
}

bool inp_access_is_entitled(inp_users users, int fd, const char *path) {
    struct stat file, seen;
    if (users.count == 0) return true;
    if (fstat(fd, &file) != 0) return false;
    for (size_t i = 0; i < users.count; i++)
        if (users.list[i].id == file.st_uid || users.list[i].id == 0) return true;
    for (size_t i = 0; i < users.count; i++) {
        int theirs = inp_access_open((inp_users){&users.list[i], 1}, path, &seen);
        if (theirs < 0) continue;
        close(theirs);
        if (seen.st_dev == file.st_dev && seen.st_ino == file.st_ino) return true;
    }
    return false;
}
