#include "uploader/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "output/ownership.h"
#include "recording/file_names.h"

inp_path inp_uploader_file(const char *directory, const uid_t *user, uint64_t tree, bool is_fifo) {
    inp_path path;
    char user_directory[32] = "";
    if (user) snprintf(user_directory, sizeof user_directory, INP_USER_PREFIX "%u/", *user);
    snprintf(path.text, sizeof path.text,
             is_fifo ? "%.*s/%s" INP_FIFO_NAME : "%.*s/%s" INP_PUSH_COUNTERS_NAME,
             INP_LONGEST_DIRECTORY, directory, user_directory, tree);
    return path;
}

static inp_path path_of(const inp_uploader_files *files, bool is_fifo) {
    return inp_uploader_file(files->directory,
                             files->is_in_user_directory ? &(uid_t){geteuid()} : NULL, files->tree,
                             is_fifo);
}

/* Returns whether `fd` is the file at `path`. It also touches the file, so that no cleaner takes it
 * for stale. */
static bool is_at(int fd, const char *path) {
    struct stat held, named;
    if (fd < 0 || fstat(fd, &held) != 0 || lstat(path, &named) != 0 ||
        held.st_dev != named.st_dev || held.st_ino != named.st_ino)
        return false;
    if (held.st_mtime < time(NULL) - 60) futimens(fd, NULL);
    return true;
}

static bool replace(int *held, int fd) {
    if (fd < 0) return false;
    if (*held >= 0) close(*held);
    *held = fd;
    return true;
}

/* The FIFO gets its name only once it has a reader, or a host would take the uploader for killed.
 */
static bool make_fifo(inp_uploader_files *files) {
    inp_path path = path_of(files, true);
    char unfinished[PATH_MAX + 8];
    snprintf(unfinished, sizeof unfinished, "%s.new", path.text);
    if (mkfifo(unfinished, 0600) != 0) return false;
    int fd = open(unfinished, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) &&
        rename(unfinished, path.text) == 0)
        return replace(&files->fifo, fd);
    int cause = errno;
    if (fd >= 0) close(fd);
    unlink(unfinished);
    errno = cause;
    return false;
}

static bool keep_counters(inp_uploader_files *files, const inp_push_counters *counters) {
    inp_path path = path_of(files, false);
    if (!is_at(files->counters, path.text)) {
        unlink(path.text);
        replace(&files->counters, open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
    inp_push_counters written;
    return files->counters >= 0 &&
           ((pread(files->counters, &written, sizeof written, 0) == sizeof written &&
             memcmp(&written, counters, sizeof written) == 0) ||
            inp_file_write_at(files->counters, 0,
                              (inprof_text){(const char *)counters, sizeof *counters}) ||
            errno == ENOSPC || errno == EFBIG);
}

bool inp_uploader_files_keep(inp_uploader_files *files, const inp_push_counters *counters,
                             bool is_awaited) {
    /* The directory of a user is not made again, but the one above is if that user may. */
    if (files->is_in_user_directory &&
        faccessat(AT_FDCWD, files->directory, W_OK, AT_EACCESS) == 0 &&
        access(path_of(files, true).text, F_OK) != 0 && !is_awaited)
        files->is_in_user_directory = false;
    return keep_counters(files, counters) &&
           (is_awaited || is_at(files->fifo, path_of(files, true).text) || make_fifo(files));
}

void inp_uploader_files_hand_over(inp_uploader_files *files, uid_t user,
                                  const char *user_directory) {
    bool has_moved =
        inp_give_file_to_user(path_of(files, true).text, user, user_directory) && user_directory;
    inp_give_file_to_user(path_of(files, false).text, user, has_moved ? user_directory : NULL);
    files->is_in_user_directory = has_moved;
}

static void close_fifo(inp_uploader_files *files) {
    unlink(path_of(files, true).text);
    if (files->fifo >= 0) close(files->fifo);
    files->fifo = -1;
}

void inp_uploader_files_renew_fifo(inp_uploader_files *files) {
    if (!make_fifo(files)) close_fifo(files);
}

void inp_uploader_files_remove(inp_uploader_files *files, bool is_awaited) {
    if (!is_awaited) unlink(path_of(files, false).text);
    close_fifo(files);
}
