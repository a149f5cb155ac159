#include "retention/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "files/file.h"
#include "live/reader.h"
#include "recording/marks.h"

/* No process takes this many seconds to finish its live file. */
enum { LONGEST_MAKING = 60 };

typedef struct segment_name {
    char text[2 * INP_LONGEST_FILE_NAME];
} segment_name;

static segment_name name_segment(const inp_own_file *live, uint32_t number) {
    char stem[INP_LONGEST_FILE_NAME];
    snprintf(stem, sizeof stem, "%.*s", live->name.stem_size, live->text);
    segment_name name;
    snprintf(name.text, sizeof name.text, INP_SEGMENT_NAME, stem, number);
    return name;
}

/* The file keeps its time, by which the newest recording and the oldest samples are told. */
static bool write_rest(int fd, uint64_t offset, const inp_live_rest *rest, struct timespec time) {
    bool done = ftruncate(fd, (off_t)offset) == 0 &&
                inp_file_write_at(fd, offset, inp_buffer_text(&rest->blocks));
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, time});
    close(fd);
    return done;
}

/* It gets its name once it is whole, since from then on the live file counts as outdated. */
static bool write_rest_apart(int directory_fd, const segment_name *name, const struct stat *live,
                             const inp_live_rest *rest) {
    char unfinished[sizeof name->text + 8];
    snprintf(unfinished, sizeof unfinished, ".%s" INP_UNFINISHED_SUFFIX, name->text);
    unlinkat(directory_fd, unfinished, 0);
    int fd = inp_own_file_create(directory_fd, unfinished, live);
    bool done = fd >= 0 && write_rest(fd, 0, rest, live->st_mtim) &&
                renameat(directory_fd, unfinished, directory_fd, name->text) == 0;
    if (!done) unlinkat(directory_fd, unfinished, 0);
    return done;
}

/* Each step can be done again, so a salvage that is killed loses and repeats nothing. */
static bool complete_recording(int directory_fd, const inp_own_file *live,
                               const struct stat *status, const inp_live_rest *rest) {
    segment_name name = name_segment(live, rest->segment);
    segment_name next = name_segment(live, rest->segment + 1);
    struct stat segment;
    /* A later segment has taken over what the live file holds. */
    if (fstatat(directory_fd, next.text, &segment, AT_SYMLINK_NOFOLLOW) == 0) return true;
    bool is_there = fstatat(directory_fd, name.text, &segment, AT_SYMLINK_NOFOLLOW) == 0;
    if (!is_there && errno != ENOENT) return false;
    if (is_there && (uint64_t)segment.st_size >= rest->size) {
        int fd = inp_own_file_open(directory_fd, name.text, O_WRONLY, &segment);
        if (fd >= 0 && segment.st_uid == status->st_uid)
            return write_rest(fd, rest->size, rest, segment.st_mtim);
        if (fd >= 0) close(fd);
        if ((uint64_t)segment.st_size > rest->size) return false;
    }
    /* The segment has gone, has been truncated, or is not the process's to write to. */
    return write_rest_apart(directory_fd, &next, status, rest);
}

static bool holds_nothing_more(int directory_fd, int fd, const inp_own_file *live,
                               const struct stat *status) {
    if (live->name.kind == INP_FILE_UNFINISHED_LIVE || status->st_size == 0) return true;
    inp_live_rest rest;
    if (!inp_live_read(fd, &rest, NULL)) return false;
    inp_segment_pack_end_mark(&rest.blocks);
    bool done =
        rest.segment == INP_LIVE_RETIRED || complete_recording(directory_fd, live, status, &rest);
    inp_buffer_free(&rest.blocks);
    return done;
}

static bool salvage_file(int directory_fd, inp_inventory_file *file) {
    struct stat status;
    int fd = inp_own_file_open(directory_fd, file->own.text, O_RDONLY, &status);
    if (fd < 0) return false;
    /* The lock and the link count keep two processes from both doing the work. */
    bool done = flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
                inp_own_file_may_change(&status) &&
                holds_nothing_more(directory_fd, fd, &file->own, &status) &&
                inp_inventory_remove(directory_fd, file);
    flock(fd, LOCK_UN);
    close(fd);
    return done;
}

static bool is_abandoned(const inp_inventory *inventory, const inp_inventory_file *file) {
    inp_file_kind kind = file->own.name.kind;
    if (kind == INP_FILE_UNFINISHED_LIVE && file->status.st_ctime + LONGEST_MAKING < time(NULL))
        return true;
    return (kind == INP_FILE_LIVE || kind == INP_FILE_UNFINISHED_LIVE) &&
           inp_inventory_process_of(inventory, file)->life == INP_LIFE_IS_OVER;
}

bool inp_salvage(inp_inventory *inventory) {
    bool has_removed = false;
    INP_EACH_INVENTORY_FILE(inventory, file) {
        if (!is_abandoned(inventory, file)) continue;
        if (has_removed && inp_inventory_is_out_of_time(inventory)) break;
        int directory_fd = inp_own_file_open_directory(inventory->top, &file->own);
        if (directory_fd < 0) continue;
        has_removed |= salvage_file(directory_fd, file);
        close(directory_fd);
    }
    return has_removed;
}

bool inp_live_salvage(const char *directory, uint64_t tree, pid_t replaced) {
    inp_inventory inventory = {inp_own_files_open(directory), tree, .only_live_files = true,
                               .replaced = replaced};
    if (inventory.top < 0) return false;
    bool met_the_living = false;
    if (inp_inventory_scan(&inventory)) {
        inp_salvage(&inventory);
        INP_EACH_INVENTORY_FILE(&inventory, file) {
            const inp_inventory_process *process = inp_inventory_process_of(&inventory, file);
            met_the_living |= process->is_member && process->life != INP_LIFE_IS_OVER;
        }
    }
    inp_inventory_free(&inventory);
    close(inventory.top);
    return met_the_living;
}
