#include "push/follow/directory_scan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/capture/system.h"
#include "os/process.h"
#include "output/own_files.h"

/* More than a recording ever has at once. */
enum { MOST_SEGMENTS = 1024 };

static inp_followed *find(const inp_directory_scan *directory_scan, uint64_t id) {
    uint32_t index = inp_table_find(&directory_scan->ids, &id, sizeof id);
    return index < INP_COUNT(directory_scan->processes, inp_followed)
               ? INP_ITEMS(directory_scan->processes, inp_followed) + index
               : NULL;
}

static inp_followed *find_or_add(inp_directory_scan *directory_scan, uint64_t id, pid_t pid) {
    inp_followed process = {
        id, .pid = pid, .is_member = !directory_scan->tree,
        .tail = {.shared = &directory_scan->tails, .id = id, .oldest_own_file = UINT32_MAX}};
    if (find(directory_scan, id) ||
        !inp_buffer_append(&directory_scan->processes, &process, sizeof process))
        return find(directory_scan, id);
    if (inp_table_intern(&directory_scan->ids, &id, sizeof id, NULL) == INP_NO_INDEX)
        directory_scan->processes.size -= sizeof process;
    return find(directory_scan, id);
}

static void note_segment(inp_followed *process, uint32_t segment) {
    if (!process->is_listed || segment < process->oldest) process->oldest = segment;
    if (segment > process->tail.newest) process->tail.newest = segment;
    process->is_listed = true;
}

/* The stem is made anew, since a process that changes its user takes its files along. */
static void note_file(void *context, int place, const inp_own_file *file) {
    (void)place;
    inp_directory_scan *directory_scan = context;
    if (file->name.kind != INP_FILE_SEGMENT) return;
    inp_followed *process = find_or_add(directory_scan, file->name.id, file->name.pid);
    if (!process) return;
    if (!process->is_listed) {
        bool is_on_top = *file->place == '.';
        char *stem;
        if (asprintf(&stem, "%s/%s%s%.*s", directory_scan->directory, is_on_top ? "" : file->place,
                     is_on_top ? "" : "/", file->name.stem_size, file->text) < 0)
            return;
        free(process->tail.stem);
        process->tail.stem = stem;
    }
    note_segment(process, (uint32_t)file->name.number);
    process->tail.oldest_own_file = process->oldest;
}

/* A directory that has been removed is an empty one, since its processes make it again. */
static bool list(inp_directory_scan *directory_scan) {
    int top = inp_own_files_open(directory_scan->directory);
    bool good = (top >= 0 && inp_own_files_list(top, note_file, directory_scan)) || errno == ENOENT;
    int cause = errno;
    if (top >= 0) close(top);
    errno = cause;
    return good;
}

static void note_archived(inp_directory_scan *directory_scan, inp_segment_key key,
                          const inp_archived *where) {
    inp_followed *process = find_or_add(directory_scan, key.id, where->pid);
    if (!process) return;
    char *stem;
    if (!process->tail.stem) {
        if (asprintf(&stem, "%s/%d-%s", directory_scan->directory, where->pid,
                     inp_id_text_of(key.id).text) < 0)
            return;
        process->tail.stem = stem;
    }
    process->is_member = process->has_ended = true;
    note_segment(process, (uint32_t)key.number);
}

/* It comes after the listing, so that a segment which moves meanwhile is found in either place. */
static void read_archives(inp_directory_scan *directory_scan) {
    inp_archive_index *index = &directory_scan->tails.archives;
    index->directory = directory_scan->directory;
    index->tree = directory_scan->tree;
    int64_t expired_before = index->expired_until;
    inp_archive_index_update(index);
    directory_scan->has_missed_any |= directory_scan->listed_at &&
                                      index->expired_until > expired_before &&
                                      index->expired_until > directory_scan->listed_at;
    for (uint32_t i = 0; i < index->keys.count; i++)
        note_archived(directory_scan, INP_ITEMS(index->keys.keys, inp_segment_key)[i],
                      INP_ITEMS(index->segments, inp_archived) + i);
}

static void free_process(inp_followed *process) {
    inp_tail_rest(&process->tail);
    inp_tail_let_go(&process->tail);
    free(process->tail.stem);
}

/* A member whose files have been taken away goes on in new ones, and the file that its tail holds
 * open has to be read to its end. */
static bool is_still_followed(inp_followed *process) {
    bool was_unlisted = process->was_unlisted;
    process->was_unlisted = !process->is_listed;
    /* A server may recycle millions of workers. */
    if (process->is_listed) return !process->is_claimed || !inp_tail_is_spent(&process->tail);
    if (!process->is_member || !process->tail.stem) return false;
    return process->tail.next_time || (process->tail.is_holding && !was_unlisted) ||
           !(process->has_ended || inp_process_has_ended(process->pid));
}

static void drop_finished(inp_directory_scan *directory_scan) {
    inp_followed *processes = INP_ITEMS(directory_scan->processes, inp_followed);
    size_t count = INP_COUNT(directory_scan->processes, inp_followed), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_still_followed(&processes[i]))
            processes[kept++] = processes[i];
        else
            free_process(&processes[i]);
    }
    if (kept == count) return;
    directory_scan->processes.size = kept * sizeof *processes;
    inp_table_clear(&directory_scan->ids);
    for (size_t i = 0; i < kept; i++)
        inp_table_intern(&directory_scan->ids, &processes[i].id, sizeof processes[i].id, NULL);
    inp_archive_index_narrow(&directory_scan->tails.archives, &directory_scan->ids);
}

/* A grandchild may be found before its parent. */
static void find_members(inp_directory_scan *directory_scan) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < INP_COUNT(directory_scan->processes, inp_followed); i++) {
            inp_followed *process = INP_ITEMS(directory_scan->processes, inp_followed) + i;
            if (process->is_member || !process->is_listed) continue;
            inp_provenance *known = &process->provenance;
            if (!known->id) inp_tail_find_provenance(&process->tail, known);
            const inp_followed *parent = find(directory_scan, known->parent);
            process->is_member =
                process->id == directory_scan->tree || known->tree == directory_scan->tree ||
                known->parent == directory_scan->tree || (parent && parent->is_member);
            grew |= process->is_member;
        }
    }
}

bool inp_directory_scan_update(inp_directory_scan *directory_scan) {
    directory_scan->ids.key_size = sizeof(uint64_t);
    int64_t now = inp_wall_time();
    for (size_t i = 0; i < INP_COUNT(directory_scan->processes, inp_followed); i++) {
        inp_followed *process = INP_ITEMS(directory_scan->processes, inp_followed) + i;
        process->is_listed = false;
        process->tail.oldest_own_file = UINT32_MAX;
    }
    if (!list(directory_scan)) return false;
    read_archives(directory_scan);
    directory_scan->listed_at = now;
    find_members(directory_scan);
    drop_finished(directory_scan);
    inp_followed *process;
    INP_EACH_MEMBER (*directory_scan, process) {
        inp_tail *tail = &process->tail;
        if (tail->newest - tail->segment <= MOST_SEGMENTS) continue;
        tail->has_missed_segment = true;
        inp_tail_move(tail, tail->newest - MOST_SEGMENTS);
    }
    return true;
}

void inp_directory_scan_free(inp_directory_scan *directory_scan) {
    for (size_t i = 0; i < INP_COUNT(directory_scan->processes, inp_followed); i++)
        free_process(INP_ITEMS(directory_scan->processes, inp_followed) + i);
    inp_buffer_free(&directory_scan->processes);
    inp_table_free(&directory_scan->ids);
    inp_archive_index_free(&directory_scan->tails.archives);
}
