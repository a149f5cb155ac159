#include "recorder/hashing/inspection.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "files/linux/statx.h"
#include "source/hash.h"
#include "source/syntax.h"

enum { SHARED_COUNT = 4096 };

/* Each word has half of a file's key above its hash. The key's other half chooses the word. */
static _Atomic uint64_t *_Atomic shared_hashes;

void inp_inspection_share_hashes(void) {
    if (shared_hashes) return;
    void *words = mmap(NULL, SHARED_COUNT * sizeof(uint64_t), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (words != MAP_FAILED) shared_hashes = words;
}

static int64_t microseconds(struct timespec time) {
    const int64_t most = INT64_MAX / 1000000 - 1;
    if (time.tv_sec < 0) return 0;
    return (time.tv_sec < most ? time.tv_sec : most) * 1000000 + time.tv_nsec / 1000;
}

static bool read_whole(int fd, char *content, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, content + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        if (got > 0) done += (size_t)got;
    }
    return true;
}

static bool is_unchanged(int fd, const struct stat *before) {
    struct stat status;
    return fstat(fd, &status) == 0 && inp_file_stamp(&status) == inp_file_stamp(before);
}

static inp_revision hash_open_file(int fd, const struct stat *status) {
    if (!is_unchanged(fd, status)) return INP_REVISION_REPLACED;
    size_t size = (size_t)status->st_size;
    char *content = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (content == MAP_FAILED) return INP_REVISION_UNKNOWN;
    inp_revision revision = INP_REVISION_UNKNOWN;
    if (read_whole(fd, content, size) && !memchr(content, '\0', size))
        revision = inp_source_hash((inprof_text){content, size}, !(status->st_mode & S_IROTH));
    munmap(content, size);
    return is_unchanged(fd, status) ? revision : INP_REVISION_REPLACED;
}

static inp_revision hash_file(const char *path, const struct stat *status) {
    uint64_t key =
        inp_text_fingerprint(inp_file_stamp(status),
                             (inprof_text){(const char *)&status->st_ctim, sizeof status->st_ctim});
    _Atomic uint64_t *word = shared_hashes ? &shared_hashes[(key >> 20) % SHARED_COUNT] : NULL;
    uint64_t known = word ? *word : 0;
    if (known && known >> 32 == key >> 32) return (uint32_t)known;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) return INP_REVISION_UNKNOWN;
    inp_revision revision = hash_open_file(fd, status);
    close(fd);
    if (word && revision >= 0) *word = key >> 32 << 32 | (uint64_t)revision;
    return revision;
}

/* Code can be compiled under any file's name, as Rails does with `database.yml`. No view would show
 * such a file, and nothing of it is to get into a recording. */
static bool may_be_code(const char *path, const struct stat *status) {
    inprof_text name = inp_text_of(path);
    return inp_syntax_of_name(name) || (status->st_mode & S_IXUSR) ||
           !inp_has_part(inp_base_name(name), ".");
}

/* A further hard link changes a file's status too, as each new environment of uv's does. */
static bool has_changed_since(const struct stat *status, int64_t time) {
    return microseconds(status->st_ctim) > time &&
           (status->st_nlink == 1 || microseconds(status->st_mtim) > time);
}

static bool was_made_since(const char *path, int64_t time) {
    struct statx status;
    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) == 0 &&
           (status.stx_mask & STATX_BTIME) &&
           microseconds((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec}) >
               time;
}

/* A rename changes a directory's status and not its entries, and writes to its parent. A new one
 * tells nothing that its contents do not: a container's first write below a directory of its image
 * makes a copy of that directory. */
static bool has_moved_since(const char *path, const struct stat *status, const struct stat *parent,
                            int64_t time) {
    int64_t changed = microseconds(status->st_ctim);
    return changed > time && changed != microseconds(status->st_mtim) &&
           microseconds(parent->st_mtim) > time && !was_made_since(path, time);
}

/* A deploy may leave the file alone, and move a link or a directory on the way to it. */
static bool way_has_changed_since(char *path, int64_t time) {
    struct stat status, parent;
    bool has_changed = false;
    if (stat("/", &parent) != 0) return false;
    for (char *end = path; *end && !has_changed;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        if (lstat(path, &status) == 0) {
            has_changed = S_ISDIR(status.st_mode) ? has_moved_since(path, &status, &parent, time)
                                                  : has_changed_since(&status, time);
            if (!S_ISLNK(status.st_mode) || stat(path, &parent) != 0) parent = status;
        }
        *end = separator;
    }
    return has_changed;
}

bool inp_inspection_needs_path(const inp_inspection *inspection) {
    const char *name = inspection->name;
    return inspection->load.path || *name != '/' || strstr(name, "/./") || strstr(name, "/../");
}

static bool locate(const inp_inspection *inspection, char path[PATH_MAX]) {
    const char *name = inspection->load.path ? inspection->load.path : inspection->name;
    const char *directory = *name == '/' ? "" : inp_program_start_of_process().directory;
    return directory &&
           snprintf(path, PATH_MAX, "%s%s%s", directory, *directory ? "/" : "", name) < PATH_MAX;
}

void inp_inspect(inp_inspection *inspection) {
    char path[PATH_MAX];
    struct stat status;
    uint64_t stamp = inspection->load.stamp;
    bool exists = locate(inspection, path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    bool is_hidden = !exists && errno == EACCES; /* The process may have given up root. */
    if (inspection->path && !(exists && realpath(path, inspection->path)))
        snprintf(inspection->path, PATH_MAX, "%s", inspection->load.path ? path : "");
    int64_t start = inp_program_start_of_process().time;
    if (!exists) {
        inspection->revision = stamp && !is_hidden ? INP_REVISION_REPLACED : INP_REVISION_UNKNOWN;
    } else if (stamp ? stamp != inp_file_stamp(&status)
                     : has_changed_since(&status, start) || way_has_changed_since(path, start)) {
        inspection->revision = INP_REVISION_REPLACED;
    } else if (status.st_size <= INP_MOST_SOURCE_BYTES && may_be_code(path, &status)) {
        inspection->revision = hash_file(path, &status);
    } else {
        inspection->revision = INP_REVISION_UNKNOWN;
    }
}
