#include "output/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "output/parts.h"

/* A link in the place of a directory is followed only if it is root's own choice. */
static int open_directory(inprof_text path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%.*s", (int)path.size, path.data);
    struct stat entry;
    bool is_roots_link = lstat(copy, &entry) == 0 && S_ISLNK(entry.st_mode) && entry.st_uid == 0;
    return open(copy, O_PATH | O_DIRECTORY | O_CLOEXEC | (is_roots_link ? 0 : O_NOFOLLOW));
}

/* A hard link that is removed after the opening leaves a count of 1 too. */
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

bool inp_give_file_to_user(const char *path, uid_t user, const char *destination) {
    const char *name = strrchr(path, '/') + 1;
    int from = open_directory((inprof_text){path, (size_t)(name - 1 - path)});
    int to = destination ? open_directory(inp_text_of(destination)) : -1;
    bool is_given = from >= 0 && change_owner(from, name, user) &&
                    (!destination || (to >= 0 && renameat(from, name, to, name) == 0));
    if (from >= 0) close(from);
    if (to >= 0) close(to);
    return is_given;
}

static void give_parts(const inp_output *output, uid_t user) {
    struct stat directory;
    if (lstat(output->directory, &directory) != 0 || directory.st_uid != 0) return;
    inp_give_file_to_user(inp_parts_lock_path(output).text, user, NULL);
    if (lchown(output->directory, user, (gid_t)-1) != 0) errno = 0;
}

bool inp_output_open_to_user(const inp_output *output, uid_t user, inp_path *user_directory) {
    struct stat directory;
    if (stat(output->directory, &directory) != 0) return false;
    if (output->kind != INP_OUTPUT_DIRECTORY) {
        give_parts(output, user);
        return false;
    }
    mode_t needed = directory.st_uid == user        ? S_IWUSR
                    : directory.st_gid == getegid() ? S_IWGRP
                                                    : S_IWOTH;
    if (directory.st_mode & needed) return false;
    *user_directory = inp_output_user_directory(output, user);
    mkdir(user_directory->text, 0777);
    int fd = open(user_directory->text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool is_given = fd >= 0 && fchown(fd, user, (gid_t)-1) == 0;
    if (fd >= 0) close(fd);
    return is_given;
}
