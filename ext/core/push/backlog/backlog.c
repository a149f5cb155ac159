#include "push/backlog/backlog.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"
#include "retention/disk_budget.h"

/* Once the backlog has this many bytes, further samples wait in the recording. */
enum { MOST_IN_ALL = 64 << 20, MOST_IN_MEMORY = 2 << 20 };

/* A file takes at most the free space divided by this. */
enum { DISK_SHARE = 10 };

typedef struct usage {
    size_t windows;
    uint64_t bytes, end;
} usage;

static usage usage_of(const inp_backlog *backlog, int fd) {
    usage sum = {0};
    const inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(*backlog, window) {
        if (window->fd != fd) continue;
        sum.windows++;
        sum.bytes += window->size;
        if (window->offset + window->size > sum.end) sum.end = window->offset + window->size;
    }
    return sum;
}

/* Gives back the space that no window needs. */
static void trim(inp_backlog *backlog) {
    inp_backlog_file *file;
    INP_EACH_BACKLOG_FILE (backlog->files, file) {
        if (!file->is_read) continue;
        usage used = usage_of(backlog, file->fd);
        if (file->role == INP_BACKLOG_ADOPTED && !used.windows)
            inp_backlog_files_close(&backlog->files, file, !file->has_others);
        else if (!file->has_others && lseek(file->fd, 0, SEEK_END) > (off_t)used.end &&
                 ftruncate(file->fd, (off_t)used.end) != 0)
            errno = 0; /* The space is used again instead. */
    }
}

static inp_queued_window *insert(inp_backlog *backlog, const inp_queued_window *window) {
    if (!inp_buffer_append(&backlog->windows, window, sizeof *window)) return NULL;
    inp_queued_window *first = INP_ITEMS(backlog->windows, inp_queued_window);
    inp_queued_window *slot = first + INP_COUNT(backlog->windows, inp_queued_window) - 1;
    for (; slot > first && slot[-1].start > window->start; slot--)
        slot[0] = slot[-1];
    *slot = *window;
    return slot;
}

static bool has_claimed_process(const inp_backlog *backlog, const inp_queued_window *window) {
    inp_buffer advances = {0};
    bool has_any = window->advance_count == 0;
    if (inp_queued_window_read_advances(window, &advances))
        for (size_t i = 0; i < window->advance_count; i++)
            has_any |= inp_push_checkpoint_has_claimed(backlog->checkpoint,
                                                       INP_ITEMS(advances, inp_advance)[i].id);
    inp_buffer_free(&advances);
    return has_any;
}

void inp_backlog_read(inp_backlog *backlog, bool claimed_only) {
    bool has_read_any = false;
    inp_backlog_file *file;
    INP_EACH_BACKLOG_FILE (backlog->files, file) {
        if (file->is_read) continue;
        file->is_read = has_read_any = true;
        for (inp_queued_window window = {0};
             inp_queued_window_find(file->fd, window.offset + window.size, &window);) {
            window.is_new = window.is_adopted = file->role == INP_BACKLOG_ADOPTED;
            bool is_taken = window.format == backlog->format &&
                            (!claimed_only || has_claimed_process(backlog, &window)) &&
                            insert(backlog, &window);
            if (!is_taken) free(window.requests);
            file->has_others |= !is_taken;
        }
    }
    if (has_read_any) trim(backlog);
}

bool inp_backlog_has_room(inp_backlog *backlog) {
    uint64_t bytes = 0;
    const inp_backlog_file *file;
    INP_EACH_BACKLOG_FILE (backlog->files, file) {
        uint64_t used = usage_of(backlog, file->fd).bytes;
        if (file->role == INP_BACKLOG_MEMORY && used >= MOST_IN_MEMORY) return false;
        bytes += used;
    }
    return bytes < MOST_IN_ALL;
}

/* Finds the first free range that is large enough. Windows mostly lie in the order of their times.
 */
static uint64_t find_free_offset(const inp_backlog *backlog, int fd, uint64_t size) {
    const inp_queued_window *windows = INP_ITEMS(backlog->windows, inp_queued_window);
    uint64_t offset = 0;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < INP_COUNT(backlog->windows, inp_queued_window); i++) {
            uint64_t end = windows[i].offset + windows[i].size;
            if (windows[i].fd != fd || end <= offset || windows[i].offset >= offset + size)
                continue;
            offset = end;
            has_moved = true;
        }
    }
    return offset;
}

static bool has_room_beside_others(const inp_backlog *backlog, const char *path, uint64_t growth) {
    inp_output output = {.kind = INP_OUTPUT_DIRECTORY};
    snprintf(output.directory, sizeof output.directory, "%.*s", (int)(strrchr(path, '/') - path),
             path);
    if (backlog->fallback_directory && strcmp(output.directory, backlog->fallback_directory) != 0)
        output.kind = INP_OUTPUT_NONE;
    return inp_disk_allows_backlog(&output, growth);
}

/* The descriptor tells the free space even where a change of user has closed the directory. */
static bool is_within_share(const inp_backlog *backlog, const inp_backlog_file *file,
                            uint64_t end) {
    struct statvfs disk;
    uint64_t size = (uint64_t)lseek(file->fd, 0, SEEK_END);
    if (end <= size || !file->path || fstatvfs(file->fd, &disk) != 0 || disk.f_blocks == 0)
        return true;
    return end <= ((uint64_t)disk.f_bavail * disk.f_frsize + size) / DISK_SHARE &&
           has_room_beside_others(backlog, file->path, end - size);
}

static bool store(inp_backlog *backlog, inp_backlog_file *file, inp_queued_window *window,
                  const inp_buffer *advances, const inp_buffer *bodies) {
    if (!file) return false;
    file->is_read = true;
    window->fd = file->fd;
    window->offset = find_free_offset(backlog, file->fd, window->size);
    return is_within_share(backlog, file, window->offset + window->size) &&
           inp_queued_window_write(window, advances, bodies);
}

static void roll_back(const inp_backlog *backlog, const inp_buffer *advances) {
    for (size_t i = 0; i < INP_COUNT(*advances, inp_advance); i++) {
        const inp_advance *advance = INP_ITEMS(*advances, inp_advance) + i;
        inp_push_checkpoint_roll_back(backlog->checkpoint, advance->id, advance->to, advance->from);
    }
}

static bool commit(inp_backlog *backlog, inp_queued_window *window, const inp_buffer *advances) {
    for (size_t i = 0; i < window->advance_count; i++) {
        const inp_advance *advance = INP_ITEMS(*advances, inp_advance) + i;
        if (!inp_push_checkpoint_write(backlog->checkpoint, advance->id, advance->to)) return false;
    }
    inp_request *request;
    INP_EACH_REQUEST (window, request) {
        request->record.unsent = request->record.in_flight;
        request->record.in_flight = 0;
    }
    inp_queued_window *earlier;
    INP_EACH_QUEUED_WINDOW(*backlog, earlier)
    earlier->is_fresh = false;
    return inp_queued_window_update(window) && insert(backlog, window);
}

bool inp_backlog_add(inp_backlog *backlog, int64_t start, const inp_buffer *advances,
                     const inp_buffer *bodies) {
    inp_backlog_read(backlog,
                     false); /* An uploader that was killed may have written to the own file. */
    inp_queued_window window = {.format = backlog->format, .start = start, .is_fresh = true};
    inp_backlog_files *files = &backlog->files;
    bool is_stored = inp_queued_window_plan(&window, advances, bodies) &&
                     (store(backlog, inp_backlog_files_own(files), &window, advances, bodies) ||
                      store(backlog, inp_backlog_files_memory(files), &window, advances, bodies));
    if (is_stored && commit(backlog, &window, advances)) return true;
    int cause = errno;
    if (is_stored && inp_queued_window_erase(&window)) roll_back(backlog, advances);
    free(window.requests);
    errno = cause;
    return false;
}

void inp_backlog_remove(inp_backlog *backlog, inp_queued_window *window) {
    inp_buffer advances = {0};
    if (inp_queued_window_erase(window) && !window->may_be_stored &&
        inp_queued_window_read_advances(window, &advances))
        roll_back(backlog, &advances);
    inp_buffer_free(&advances);
    free(window->requests);
    backlog->windows.size -= sizeof *window;
    memmove(window, window + 1,
            (size_t)(backlog->windows.data + backlog->windows.size - (char *)window));
    trim(backlog);
}

static bool is_last_of_its_processes(const inp_backlog *backlog, const inp_queued_window *window) {
    inp_buffer advances = {0};
    bool is_last = inp_queued_window_read_advances(window, &advances);
    for (size_t i = 0; is_last && i < window->advance_count; i++) {
        const inp_advance *advance = INP_ITEMS(advances, inp_advance) + i;
        is_last = inp_push_checkpoint_watermark(backlog->checkpoint, advance->id) == advance->to;
    }
    inp_buffer_free(&advances);
    return is_last;
}

void inp_backlog_unwind(inp_backlog *backlog) {
    inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(*backlog, window)
    if (!window->is_adopted && !window->may_be_stored && is_last_of_its_processes(backlog, window))
        inp_backlog_remove(backlog, window);
}

/* The window is erased first, so that a kill leaves no two copies. In the fallback directory it
 * needs no advances, since there is no checkpoint. */
static bool move(inp_backlog *backlog, inp_queued_window *window, inp_backlog_file *file) {
    inp_buffer advances = {0}, bodies = {0};
    bool good = backlog->fallback_directory || inp_queued_window_read_advances(window, &advances);
    const inp_request *request;
    INP_EACH_REQUEST (window, request) {
        inp_buffer body = {0};
        good = good && inp_queued_window_read_body(window, request, &body) &&
               inp_buffer_append(&bodies, &body, sizeof body);
        if (!good) inp_buffer_free(&body);
    }
    inp_queued_window moved = *window;
    moved.advance_count = (uint32_t)INP_COUNT(advances, inp_advance);
    good =
        good && inp_queued_window_erase(window) && store(backlog, file, &moved, &advances, &bodies);
    if (good) *window = moved;
    for (size_t i = 0; i < INP_COUNT(bodies, inp_buffer); i++)
        inp_buffer_free(INP_ITEMS(bodies, inp_buffer) + i);
    inp_buffer_free(&bodies);
    inp_buffer_free(&advances);
    return good;
}

/* Moves the windows whose file would not outlast this pusher. Returns how many it could not. */
static size_t move_to_lasting_files(inp_backlog *backlog) {
    inp_backlog_files *files = &backlog->files;
    size_t lost = 0;
    bool has_fallback_file = false;
    inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(*backlog, window) {
        if (inp_backlog_file_has_name(window->fd) &&
            (window->is_adopted || !backlog->fallback_directory))
            continue;
        if (backlog->fallback_directory && !has_fallback_file)
            has_fallback_file = inp_backlog_files_make(files, backlog->fallback_directory) != NULL;
        inp_backlog_file *file =
            !backlog->fallback_directory || has_fallback_file ? inp_backlog_files_own(files) : NULL;
        if (file && inp_backlog_file_has_name(file->fd) && move(backlog, window, file)) continue;
        inp_backlog_remove(backlog, window);
        lost++;
    }
    return lost;
}

void inp_backlog_close(inp_backlog *backlog, const char *max_age_text) {
    size_t lost = move_to_lasting_files(backlog),
           kept = INP_COUNT(backlog->windows, inp_queued_window);
    if (lost) inp_log("no file could keep %zu of the windows that were not sent", lost);
    trim(backlog);
    inp_backlog_file *file;
    bool has_logged = false;
    INP_EACH_BACKLOG_FILE (backlog->files, file) {
        size_t count = usage_of(backlog, file->fd).windows;
        if (count && !has_logged)
            inp_log(
                "%zu window%s kept in %s%s. The next run that pushes to this server and service "
                "sends what is under %s old, and so does `inprof push` of that file",
                kept, kept == 1 ? " is" : "s are", file->path, count < kept ? " and its like" : "",
                max_age_text);
        has_logged |= count > 0;
        bool is_empty =
            file->is_read ? !count && !file->has_others : lseek(file->fd, 0, SEEK_END) == 0;
        inp_backlog_files_close(&backlog->files, file, is_empty);
    }
    inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(*backlog, window)
    free(window->requests);
    inp_buffer_free(&backlog->windows);
    inp_backlog_files_free(&backlog->files);
    free(backlog->fallback_directory);
    backlog->fallback_directory = NULL;
}
