#include "output/ownership.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* A link in the place of a directory is followed only if it is root's own choice. */
static int open_directory(inprof_text path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%.*s", (int)path.size, path.data);
    struct stat entry;
    bool is_roots_link = lstat(copy, &entry) == 0 && S_ISLNK(entry.st_mode) && entry.st_uid == 0;
    return open(copy, O_PATH | O_DIRECTORY | O_CLOEXEC | (is_roots_link ? 0 : O_NOFOLLOW));
}

/* A planted link that is removed after the opening leaves a count of 1 too. */
static bool has_lost_its_name(int fd) {
    char link[64], path[PATH_MAX + 16];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t size = readlink(link, path, sizeof path);
    return size > 0 && inp_text_ends_with((inprof_text){path, (size_t)size}, " (deleted)");
}

static bool change_owner(int directory, const char *name, uid_t user) {
    int fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return false;
    struct stat file;
    bool is_given = fstat(fd, &file) == 0 && (S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)) &&
                    file.st_nlink == 1 && !has_lost_its_name(fd) &&
                    fchownat(fd, "", user, (gid_t)-1, AT_EMPTY_PATH) == 0;
    close(fd);
    return is_given;
}

bool inp_hand_over(const char *path, uid_t user, const char *place) {
    const char *name = strrchr(path, '/') + 1;
    int from = open_directory((inprof_text){path, (size_t)(name - 1 - path)});
    int to = place ? open_directory(inp_text_of(place)) : -1;
    bool is_given = from >= 0 && change_owner(from, name, user) &&
                    (!place || (to >= 0 && renameat(from, name, to, name) == 0));
    if (from >= 0) close(from);
    if (to >= 0) close(to);
    return is_given;
}
