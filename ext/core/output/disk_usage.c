#include "output/disk_usage.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "output/own_files.h"
#include "output/parts.h"

enum { SHARE = 10, BLOCK = 512 };

/* A temporary directory takes so much for itself and its tree's file. */
enum { OVERHEAD = 8 << 10 };

/* With less to spend, a few processes that start at once could use it up. */
#define LEAST_AMPLE (UINT64_C(256) << 20)

/* The last measurement, which a forked child inherits. */
static struct {
    _Atomic uint64_t directory; /* It is the fingerprint of its path. */
    _Atomic uint64_t held, tenth;
} last;

typedef struct measuring {
    inp_directory_usage measured;
    uint64_t taken; /* A live file that has only been claimed takes nothing yet. */
} measuring;

/* A tmpfs without a limit tells no size. */
uint64_t inp_tenth_of_free(const char *directory) {
    struct statvfs system;
    if (statvfs(directory, &system) != 0) return 0;
    return system.f_blocks ? (uint64_t)system.f_bavail * system.f_frsize / SHARE : INT64_MAX;
}

inprof_text inp_output_directory_name(const inp_output *output) {
    const char *path = output->directory;
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    return (inprof_text){path + start, end - start};
}

static bool is_parts_name(inprof_text name) {
    return memmem(name.data, name.size, INP_PARTS_INFIX, strlen(INP_PARTS_INFIX)) != NULL;
}

static void add_file(void *context, int directory_fd, const inp_own_file *file) {
    measuring *self = context;
    inp_directory_usage *measured = &self->measured;
    bool is_live = file->name.kind == INP_FILE_LIVE || file->name.kind == INP_FILE_UNFINISHED_LIVE;
    struct stat status;
    if ((!is_live && !measured->is_temporary) ||
        fstatat(directory_fd, file->text, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    uint64_t size = (uint64_t)status.st_size, taken = (uint64_t)status.st_blocks * BLOCK;
    self->taken += taken;
    *(is_live ? &measured->live : &measured->recorded) += taken > size ? taken : size;
    if (!is_live && taken > size) measured->padding += taken - size;
    if (inp_change_time(&status) > measured->newest) measured->newest = inp_change_time(&status);
}

static bool is_backlog(int at, const char *name, struct stat *status) {
    return *name == '.' && inp_text_ends_with(inp_text_of(name), INP_BACKLOG_SUFFIX) &&
           fstatat(at, name, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static void add_backlog(inp_disk_usage *usage, const struct stat *status) {
    uint64_t taken = (uint64_t)status->st_blocks * BLOCK;
    usage->unsent += taken;
    usage->allowed += taken / SHARE;
}

static void add_backlogs_in(inp_disk_usage *usage, int top) {
    DIR *files = inp_directory_open(top, ".");
    struct stat status;
    for (const struct dirent *entry; files && (entry = readdir(files));)
        if (is_backlog(top, entry->d_name, &status)) add_backlog(usage, &status);
    if (files) closedir(files);
}

/* It closes `top`. */
static void add_directory(inp_disk_usage *usage, int top, inp_directory_usage measured) {
    if (measured.is_temporary) measured.recorded = measured.padding = OVERHEAD;
    measuring self = {.measured = measured};
    struct stat status;
    if (inp_own_files_list(top, add_file, &self) && fstat(top, &status) == 0) {
        if (!self.measured.newest) self.measured.newest = inp_change_time(&status);
        usage->live += self.measured.live;
        usage->recorded += self.measured.recorded;
        usage->allowed += self.taken / SHARE;
        add_backlogs_in(usage, top);
        inp_buffer_append(&usage->list, &self.measured, sizeof self.measured);
    }
    close(top);
}

/* A user's own directory may have such a name too, but it has no link to an output. Root gives its
 * directory to the user whom it becomes, and then the link still shows who made it. */
static bool is_own_temporary(int top) {
    struct stat link, directory;
    return fstat(top, &directory) == 0 &&
           fstatat(top, INP_PARTS_LINK, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
           (directory.st_uid == geteuid() || (link.st_uid == geteuid() && link.st_nlink == 1));
}

/* Backlogs are left beside temporary directories, where any user can make a file of such a name. */
static void add_neighbour(inp_disk_usage *usage, int parent, const char *name) {
    struct stat backlog;
    if (is_backlog(parent, name, &backlog) && backlog.st_uid == geteuid())
        add_backlog(usage, &backlog);
    bool is_parts = is_parts_name(inp_text_of(name));
    if (!is_parts && !inp_text_starts_with(inp_text_of(name), INP_TEMPORARY_PREFIX)) return;
    int top = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (top < 0) return;
    inp_directory_usage measured = {.is_temporary = !is_parts && is_own_temporary(top)};
    snprintf(measured.name, sizeof measured.name, "%s", name);
    add_directory(usage, top, measured);
}

static uint64_t fingerprint_of(const inp_output *output) {
    return inp_text_fingerprint(INP_FINGERPRINT_SEED,
                                (inprof_text){output->directory, strlen(output->directory)});
}

inp_disk_usage inp_disk_usage_measure(const inp_output *output) {
    inp_disk_usage usage = {0};
    inprof_text name = inp_output_directory_name(output);
    snprintf(usage.parent.text, sizeof usage.parent.text, "%.*s",
             (int)(name.data - output->directory), output->directory);
    inp_directory_usage own = {.is_own = true, .is_temporary = output->kind == INP_OUTPUT_NONE};
    snprintf(own.name, sizeof own.name, "%.*s", (int)name.size, name.data);
    int top = inp_own_files_open(output->directory);
    if (top >= 0) add_directory(&usage, top, own);

    /* A directory that the user has named may well be on another file system than its parent. */
    DIR *neighbours = output->kind != INP_OUTPUT_DIRECTORY ? opendir(usage.parent.text) : NULL;
    int parent = neighbours ? dirfd(neighbours) : -1;
    for (const struct dirent *entry; parent >= 0 && (entry = readdir(neighbours));)
        if (strcmp(entry->d_name, own.name) != 0) add_neighbour(&usage, parent, entry->d_name);
    if (neighbours) closedir(neighbours);
    uint64_t tenth = inp_tenth_of_free(output->directory);
    usage.allowed += tenth;
    last.held = inp_disk_usage_total(&usage);
    last.tenth = tenth;
    last.directory = fingerprint_of(output);
    return usage;
}

/* What has been taken since is at most what the free space has changed by. */
bool inp_disk_usage_is_slight(const inp_output *output) {
    if (last.directory != fingerprint_of(output)) return false;
    uint64_t tenth = inp_tenth_of_free(output->directory), before = last.tenth;
    uint64_t change = tenth > before ? tenth - before : before - tenth;
    return tenth >= LEAST_AMPLE && last.held < tenth / 8 && change < tenth / 8 / SHARE;
}

inp_path inp_directory_usage_path(const inp_disk_usage *usage,
                                  const inp_directory_usage *measured) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.*s%s", PATH_MAX - NAME_MAX - 1, usage->parent.text,
             measured->name);
    return path;
}
