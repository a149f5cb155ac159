#include "attach/workdir.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "files/file.h"
#include "output/attach_lock.h"
#include "recording/file_names.h"

static bool make_in(inp_workdir *workdir, pid_t pid, const char *base) {
    char seen[64], name[64];
    snprintf(seen, sizeof seen, "/proc/%d/root%s", pid, base);
    snprintf(name, sizeof name, INP_ATTACH_PREFIX "%016" PRIx64, inp_random());
    workdir->base = open(seen, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (workdir->base < 0) workdir->base = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (workdir->base < 0) return false;
    /* The target may own the base, and could swap whatever is reached by a name in it. */
    struct stat made;
    workdir->own =
        mkdirat(workdir->base, name, 0700) == 0
            ? openat(workdir->base, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
            : -1;
    inp_workdir_paths top;
    snprintf(top.ours.text, PATH_MAX, "/proc/self/fd/%d/.", workdir->own);
    snprintf(top.theirs.text, PATH_MAX, "%s/%s", base, name);
    if (workdir->own >= 0 && fstat(workdir->own, &made) == 0 && made.st_uid == geteuid() &&
        (made.st_mode & 077) == 0 && fchmod(workdir->own, 0755) == 0 &&
        (workdir->attach_lock = inp_attach_lock_take(top.ours.text)) >= 0) {
        workdir->top = top;
        return true;
    }
    int cause = errno;
    unlinkat(workdir->base, name, AT_REMOVEDIR);
    if (workdir->own >= 0) close(workdir->own);
    close(workdir->base);
    errno = cause;
    return false;
}

bool inp_workdir_prepare(inp_workdir *workdir, const inp_target *target,
                         inp_workdir_paths *user_directory, inprof_error *error) {
    const char *const bases[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < INP_LENGTH(bases) && !*workdir->top.ours.text; i++)
        make_in(workdir, target->pid, bases[i]);
    snprintf(user_directory->ours.text, PATH_MAX, "%.200s/" INP_USER_PREFIX "%u",
             workdir->top.ours.text, target->user);
    snprintf(user_directory->theirs.text, PATH_MAX, "%.200s/" INP_USER_PREFIX "%u",
             workdir->top.theirs.text, target->user);
    return (*workdir->top.ours.text &&
            (mkdir(user_directory->ours.text, 0700) == 0 || errno == EEXIST) &&
            (geteuid() != 0 ||
             lchown(user_directory->ours.text, target->user, target->group) == 0)) ||
           inp_fail_errno(error, "no directory for its samples can be made in /tmp, /var/tmp or "
                                 "/dev/shm");
}

bool inp_workdir_holds(const inp_workdir *workdir, const char *path) {
    return *workdir->top.theirs.text && strstr(path, strrchr(workdir->top.theirs.text, '/'));
}

static void list(const inp_workdir *workdir, const char *below, glob_t *found) {
    char pattern[512];
    *found = (glob_t){0};
    snprintf(pattern, sizeof pattern, "%.200s/" INP_USER_PREFIX "*%s", workdir->top.ours.text,
             below);
    if (*workdir->top.ours.text) glob(pattern, GLOB_NOSORT, NULL, found);
}

bool inp_workdir_has_file(const inp_workdir *workdir, pid_t pid, const char *suffix,
                          inp_path *found) {
    char below[64];
    glob_t files;
    if (pid)
        snprintf(below, sizeof below, "/%d-*%s", pid, suffix);
    else
        snprintf(below, sizeof below, "/*%s", suffix);
    list(workdir, below, &files);
    bool has = files.gl_pathc > 0;
    if (has && found) snprintf(found->text, PATH_MAX, "%s", files.gl_pathv[0]);
    globfree(&files);
    return has;
}

void inp_workdir_remove(inp_workdir *workdir) {
    if (!*workdir->top.ours.text) return;
    glob_t directories;
    list(workdir, "", &directories);
    for (size_t i = 0; i < directories.gl_pathc; i++)
        inp_directory_remove(directories.gl_pathv[i]);
    globfree(&directories);
    inp_directory_remove(workdir->top.ours.text);
    unlinkat(workdir->base, strrchr(workdir->top.theirs.text, '/') + 1, AT_REMOVEDIR);
    close(workdir->own);
    close(workdir->attach_lock);
    close(workdir->base);
    *workdir = (inp_workdir){0};
}
