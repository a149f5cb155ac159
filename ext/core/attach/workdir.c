#include "attach/workdir.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/file.h"
#include "os/process.h"
#include "output/attach_lock.h"
#include "recording/file_names.h"

static bool make_in(inp_workdir *site, pid_t pid, const char *base) {
    char seen[64], name[64];
    snprintf(seen, sizeof seen, "/proc/%d/root%s", pid, base);
    snprintf(name, sizeof name, INP_ATTACH_PREFIX "%016" PRIx64, inp_random());
    site->base = open(seen, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (site->base < 0) site->base = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (site->base < 0) return false;
    /* The target may own the base, and could swap whatever is reached by a name in it. */
    struct stat made;
    site->own = mkdirat(site->base, name, 0700) == 0
                    ? openat(site->base, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                    : -1;
    inp_workdir_paths top;
    snprintf(top.ours.text, PATH_MAX, "/proc/self/fd/%d/.", site->own);
    snprintf(top.theirs.text, PATH_MAX, "%s/%s", base, name);
    if (site->own >= 0 && fstat(site->own, &made) == 0 && made.st_uid == geteuid() &&
        (made.st_mode & 077) == 0 && fchmod(site->own, 0755) == 0 &&
        (site->attach_lock = inp_attach_lock_take(top.ours.text)) >= 0) {
        site->top = top;
        return true;
    }
    int cause = errno;
    unlinkat(site->base, name, AT_REMOVEDIR);
    if (site->own >= 0) close(site->own);
    close(site->base);
    errno = cause;
    return false;
}

bool inp_workdir_admit(inp_workdir *site, const inp_target *target, inp_workdir_paths *place,
                       inprof_error *error) {
    const char *const bases[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < INP_LENGTH(bases) && !*site->top.ours.text; i++)
        make_in(site, target->pid, bases[i]);
    snprintf(place->ours.text, PATH_MAX, "%.200s/" INP_USER_PREFIX "%u", site->top.ours.text,
             target->user);
    snprintf(place->theirs.text, PATH_MAX, "%.200s/" INP_USER_PREFIX "%u", site->top.theirs.text,
             target->user);
    return (*site->top.ours.text && (mkdir(place->ours.text, 0700) == 0 || errno == EEXIST) &&
            (geteuid() != 0 || lchown(place->ours.text, target->user, target->group) == 0)) ||
           inp_fail_errno(error, "no directory for its samples can be made in /tmp, /var/tmp or "
                                 "/dev/shm");
}

bool inp_workdir_holds(const inp_workdir *site, const char *path) {
    return *site->top.theirs.text && strstr(path, strrchr(site->top.theirs.text, '/'));
}

static void list(const inp_workdir *site, const char *below, glob_t *found) {
    char pattern[512];
    *found = (glob_t){0};
    snprintf(pattern, sizeof pattern, "%.200s/" INP_USER_PREFIX "*%s", site->top.ours.text, below);
    if (*site->top.ours.text) glob(pattern, GLOB_NOSORT, NULL, found);
}

bool inp_workdir_has_file(const inp_workdir *site, pid_t pid, const char *suffix, inp_path *found) {
    char below[64];
    glob_t files;
    if (pid)
        snprintf(below, sizeof below, "/%d-*%s", pid, suffix);
    else
        snprintf(below, sizeof below, "/*%s", suffix);
    list(site, below, &files);
    bool has = files.gl_pathc > 0;
    if (has && found) snprintf(found->text, PATH_MAX, "%s", files.gl_pathv[0]);
    globfree(&files);
    return has;
}

void inp_workdir_remove(inp_workdir *site) {
    if (!*site->top.ours.text) return;
    glob_t places;
    list(site, "", &places);
    for (size_t i = 0; i < places.gl_pathc; i++)
        inp_directory_remove(places.gl_pathv[i]);
    globfree(&places);
    inp_directory_remove(site->top.ours.text);
    unlinkat(site->base, strrchr(site->top.theirs.text, '/') + 1, AT_REMOVEDIR);
    close(site->own);
    close(site->attach_lock);
    close(site->base);
    *site = (inp_workdir){0};
}
