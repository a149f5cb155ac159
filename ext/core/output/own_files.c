#include "output/own_files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"

static bool is_user_directory(const char *name) {
    return inp_text_starts_with(inp_text_of(name), INP_USER_PREFIX) &&
           strlen(name) < INP_LONGEST_USER_DIRECTORY;
}

static void visit_file(int at, const char *subdirectory, const char *name,
                       inp_own_file_visitor *visit, void *context) {
    inp_own_file file = {.name = inp_file_name_parse(name)};
    if (file.name.kind == INP_FILE_OTHER) return;
    memcpy(file.text, name, strnlen(name, sizeof file.text - 1));
    memcpy(file.subdirectory, subdirectory, strnlen(subdirectory, sizeof file.subdirectory - 1));
    visit(context, at, &file);
}

static void list_for_user(int top, const char *subdirectory, inp_own_file_visitor *visit,
                          void *context) {
    DIR *files = inp_directory_open(top, subdirectory);
    if (!files) return;
    for (const struct dirent *entry; (entry = readdir(files));)
        visit_file(dirfd(files), subdirectory, entry->d_name, visit, context);
    closedir(files);
}

bool inp_own_files_list(int top, inp_own_file_visitor *visit, void *context) {
    DIR *files = inp_directory_open(top, ".");
    if (!files) return false;
    for (const struct dirent *entry; (entry = readdir(files));) {
        if (is_user_directory(entry->d_name))
            list_for_user(top, entry->d_name, visit, context);
        else
            visit_file(top, ".", entry->d_name, visit, context);
    }
    closedir(files);
    return true;
}

int inp_own_files_open(const char *directory) {
    return open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int inp_own_file_open_directory(int top, const inp_own_file *file) {
    return openat(top, file->subdirectory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_fit(const struct stat *status, int access) {
    return S_ISREG(status->st_mode) && (access == O_RDONLY || status->st_nlink == 1);
}

int inp_own_file_open(int directory_fd, const char *name, int access, struct stat *status) {
    /* It looks first, since merely to open a device can have effects. */
    if (fstatat(directory_fd, name, status, AT_SYMLINK_NOFOLLOW) != 0) return -1;
    errno = EPERM;
    if (!is_fit(status, access)) return -1;
    int fd = openat(directory_fd, name, access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || (fstat(fd, status) == 0 && is_fit(status, access))) return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

int inp_own_file_create(int directory_fd, const char *name, const struct stat *model) {
    int fd = openat(directory_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return -1;
    bool has_group = fchown(fd, model->st_uid, model->st_gid) == 0;
    if (!has_group && model->st_uid != geteuid()) {
        unlinkat(directory_fd, name, 0);
        close(fd);
        return -1;
    }
    fchmod(fd, 0600 | (has_group ? model->st_mode & 0066 : 0));
    return fd;
}

bool inp_own_file_has_live_file(int directory_fd, const inp_own_file *segment) {
    char name[INP_LONGEST_FILE_NAME + sizeof INP_LIVE_SUFFIX];
    snprintf(name, sizeof name, "%.*s" INP_LIVE_SUFFIX, segment->name.stem_size, segment->text);
    return fstatat(directory_fd, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0 ||
           errno != ENOENT;
}

bool inp_own_file_may_change(const struct stat *status) {
    uid_t self = geteuid();
    return S_ISREG(status->st_mode) && status->st_nlink == 1 &&
           (self == 0 || self == status->st_uid);
}
