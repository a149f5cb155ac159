#include "push/backlog/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "recording/file_names.h"

/* Each file takes a descriptor. Further files are adopted as the open ones are emptied. */
enum { MOST_OPEN = 128 };

/* No pusher writes a larger file, and searching one would delay the new windows. */
enum { LARGEST_FILE = 256 << 20 };

enum { OPEN_FLAGS = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

/* Takes the descriptor over, even if it fails. */
static inp_backlog_file *add(inp_backlog_files *files, int fd, const char *path,
                             inp_backlog_role role) {
    inp_backlog_file file = {.fd = fd, .path = path ? strdup(path) : NULL, .role = role};
    if ((file.path || !path) && inp_buffer_append(&files->open, &file, sizeof file))
        return INP_ITEMS(files->open, inp_backlog_file) + INP_COUNT(files->open, inp_backlog_file) -
               1;
    free(file.path);
    close(fd);
    return NULL;
}

static inp_backlog_file *in_role(const inp_backlog_files *files, inp_backlog_role role) {
    inp_backlog_file *file;
    INP_EACH_BACKLOG_FILE (*files, file)
        if (file->role == role) return file;
    return NULL;
}

bool inp_backlog_files_add_directory(inp_backlog_files *files, const char *directory) {
    size_t size = strlen(directory);
    size -= size > 1 && directory[size - 1] == '/';
    for (size_t i = 0; i < INP_COUNT(files->directories, char *); i++)
        if (inp_text_is((inprof_text){directory, size}, INP_ITEMS(files->directories, char *)[i]))
            return true;
    char *copy = strndup(directory, size);
    if (copy && inp_buffer_append(&files->directories, (const void *)&copy, sizeof copy))
        return true;
    free(copy);
    return false;
}

bool inp_backlog_file_has_name(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_nlink > 0;
}

/* The link count is read under the lock, since the last holder may have removed the file. */
inp_backlog_file *inp_backlog_files_adopt(inp_backlog_files *files, const char *path) {
    int fd = open(path, OPEN_FLAGS);
    if (fd < 0) return NULL;
    struct stat file;
    int cause = flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &file) != 0 ? errno
                : !S_ISREG(file.st_mode) || file.st_nlink != 1             ? EINVAL
                : file.st_size > LARGEST_FILE                              ? EFBIG
                                                                           : 0;
    if (cause) close(fd);
    inp_backlog_file *added = cause ? NULL : add(files, fd, path, INP_BACKLOG_ADOPTED);
    errno = cause ? cause : ENOMEM;
    return added;
}

static bool is_open(const inp_backlog_files *files, const char *path) {
    const inp_backlog_file *file;
    INP_EACH_BACKLOG_FILE (*files, file)
        if (file->path && strcmp(file->path, path) == 0) return true;
    return false;
}

/* In a directory such as /tmp, anyone could leave requests to be sent with our credentials. */
static void consider(inp_backlog_files *files, const struct stat *directory, const char *path) {
    struct stat file;
    if (is_open(files, path) || lstat(path, &file) != 0) return;
    if (directory->st_mode & S_ISVTX && file.st_uid != geteuid() &&
        file.st_uid != directory->st_uid)
        return;
    if (inp_backlog_files_adopt(files, path) || errno != EACCES || file.st_size == 0) return;
    if (!files->has_logged_denial)
        inp_log("warning: %s has unsent windows, which only its owner can push", path);
    files->has_logged_denial = true;
}

static void search_in(inp_backlog_files *files, const char *directory) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, INP_BACKLOG_PREFIX, files->key);
    struct stat status;
    DIR *list = stat(directory, &status) == 0 ? opendir(directory) : NULL;
    if (!list) return;
    for (const struct dirent *entry;
         INP_COUNT(files->open, inp_backlog_file) < MOST_OPEN && (entry = readdir(list));) {
        inprof_text name = inp_text_of(entry->d_name);
        if (!inp_text_starts_with(name, prefix) || !inp_text_ends_with(name, INP_BACKLOG_SUFFIX))
            continue;
        char path[PATH_MAX + NAME_MAX + 2];
        snprintf(path, sizeof path, "%s/%s", directory, entry->d_name);
        consider(files, &status, path);
    }
    closedir(list);
}

void inp_backlog_files_search(inp_backlog_files *files) {
    for (size_t i = 0; i < INP_COUNT(files->directories, char *); i++)
        search_in(files, INP_ITEMS(files->directories, char *)[i]);
}

inp_backlog_file *inp_backlog_files_make(inp_backlog_files *files, const char *directory) {
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/" INP_BACKLOG_PREFIX "%016" PRIx64 INP_BACKLOG_SUFFIX,
             directory, files->key, inp_random());
    int fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    if (fd < 0) return NULL;
    if (flock(fd, LOCK_EX) != 0) {
        unlink(path);
        close(fd);
        return NULL;
    }
    inp_backlog_file *before = in_role(files, INP_BACKLOG_OWN);
    if (before) before->role = INP_BACKLOG_ADOPTED;
    return add(files, fd, path, INP_BACKLOG_OWN);
}

/* A file that has been removed still serves, until another can be made. */
inp_backlog_file *inp_backlog_files_own(inp_backlog_files *files) {
    const inp_backlog_file *own = in_role(files, INP_BACKLOG_OWN);
    if (files->directories.size && !(own && inp_backlog_file_has_name(own->fd)))
        inp_backlog_files_make(files, *INP_ITEMS(files->directories, char *));
    return in_role(files, INP_BACKLOG_OWN);
}

inp_backlog_file *inp_backlog_files_memory(inp_backlog_files *files) {
    inp_backlog_file *file = in_role(files, INP_BACKLOG_MEMORY);
    int fd = file ? -1 : memfd_create("inprof-backlog", MFD_CLOEXEC);
    return fd < 0 ? file : add(files, fd, NULL, INP_BACKLOG_MEMORY);
}

/* The lock is released explicitly, since a parent may have a copy of the descriptor. */
void inp_backlog_files_close(inp_backlog_files *files, inp_backlog_file *file, bool removes) {
    if (removes && ftruncate(file->fd, 0) == 0 && file->path) unlink(file->path);
    flock(file->fd, LOCK_UN);
    close(file->fd);
    free(file->path);
    files->open.size -= sizeof *file;
    *file = INP_ITEMS(files->open, inp_backlog_file)[INP_COUNT(files->open, inp_backlog_file)];
}

void inp_backlog_files_free(inp_backlog_files *files) {
    for (size_t i = 0; i < INP_COUNT(files->directories, char *); i++)
        free(INP_ITEMS(files->directories, char *)[i]);
    inp_buffer_free(&files->directories);
    inp_buffer_free(&files->open);
}
