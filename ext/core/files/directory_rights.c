#include "files/directory_rights.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Copies the path less its last `count` names. Returns false if that leaves only the root. */
static bool go_up(const char *path, size_t count, char above[PATH_MAX]) {
    size_t size = strlen(path);
    for (size_t i = 0; i <= count; i++) {
        while (i > 0 && size > 0 && path[size - 1] != '/')
            size--;
        while (size > 0 && path[size - 1] == '/')
            size--;
    }
    snprintf(above, PATH_MAX, "%.*s", size ? (int)size : 1, path);
    return size > 0;
}

void inp_directory_rights_note(inp_directory_rights *self, const char *path, size_t count) {
    char each[PATH_MAX];
    struct stat found;
    for (size_t i = 0; i < count && go_up(path, i, each); i++)
        if (stat(each, &found) == 0 && S_ISDIR(found.st_mode))
            self->of[i] = (inp_rights){found.st_mode, found.st_uid, found.st_gid};
}

/* Sets a directory's owner, group and mode. If the group cannot be set, the group that the
 * directory has instead gets no more rights than others. */
static bool give(int fd, inp_rights rights) {
    bool has_group =
        fchown(fd, rights.owner, rights.group) == 0 || fchown(fd, (uid_t)-1, rights.group) == 0;
    mode_t beyond_others = S_IRWXG & ~((rights.mode & S_IRWXO) << 3);
    return fchmod(fd, rights.mode & 07777 & ~(has_group ? 0 : beyond_others)) == 0;
}

/* Makes a directory through its parent's descriptor, so that no link can lead this to change the
 * owner of another directory. */
static void make_in(const char *parent, const char *name, inp_rights rights, mode_t mode) {
    int at = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (at < 0) return;
    bool is_made = mkdirat(at, name, rights.mode ? 0700 : mode) == 0;
    int fd = is_made ? openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd >= 0 && rights.mode) give(fd, rights);
    if (fd >= 0) close(fd);
    close(at);
}

bool inp_directory_make_again(const inp_directory_rights *self, const char *path, mode_t mode) {
    char each[PATH_MAX], parent[PATH_MAX];
    for (size_t i = INP_NOTED_DIRECTORIES; i-- > 0;) {
        if (!go_up(path, i, each) || access(each, F_OK) == 0) continue;
        const char *name = strrchr(each, '/') + 1;
        /* Other programs would be shut out of a private one. */
        if (i > 0 && !self->of[i].mode && strcmp(name, "tmp") == 0) return false;
        go_up(path, i + 1, parent);
        make_in(parent, name, self->of[i], i > 0 ? 0700 : mode);
    }
    return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0;
}
