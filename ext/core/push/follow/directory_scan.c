#include "push/follow/directory_scan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/capture/system.h"
#include "os/process.h"
#include "output/own_files.h"

/* No process has this many segments at once. */
enum { MOST_SEGMENTS = 1024 };

static inp_followed *find(const inp_directory_scan *scan, uint64_t id) {
    uint32_t index = inp_table_find(&scan->ids, &id, sizeof id);
    return index < INP_COUNT(scan->processes, inp_followed)
               ? INP_ITEMS(scan->processes, inp_followed) + index
               : NULL;
}

static inp_followed *find_or_add(inp_directory_scan *scan, uint64_t id, pid_t pid) {
    inp_followed process = {
        id, .pid = pid, .is_member = !scan->tree,
        .reader = {.shared = &scan->readers, .id = id, .oldest_own_file = UINT32_MAX}};
    if (find(scan, id) || !inp_buffer_append(&scan->processes, &process, sizeof process))
        return find(scan, id);
    if (inp_table_intern(&scan->ids, &id, sizeof id, NULL) == INP_NO_INDEX)
        scan->processes.size -= sizeof process;
    return find(scan, id);
}

static void note_segment(inp_followed *process, uint32_t segment) {
    if (!process->is_listed || segment < process->oldest) process->oldest = segment;
    if (segment > process->reader.newest) process->reader.newest = segment;
    process->is_listed = true;
}

/* The stem is made anew, since a process that changes its user takes its files along. */
static void note_file(void *context, int place, const inp_own_file *file) {
    (void)place;
    inp_directory_scan *scan = context;
    if (file->name.kind != INP_FILE_SEGMENT) return;
    inp_followed *process = find_or_add(scan, file->name.id, file->name.pid);
    if (!process) return;
    if (!process->is_listed) {
        bool is_on_top = *file->subdirectory == '.';
        char *stem;
        if (asprintf(&stem, "%s/%s%s%.*s", scan->directory, is_on_top ? "" : file->subdirectory,
                     is_on_top ? "" : "/", file->name.stem_size, file->text) < 0)
            return;
        free(process->reader.stem);
        process->reader.stem = stem;
    }
    note_segment(process, (uint32_t)file->name.number);
    process->reader.oldest_own_file = process->oldest;
}

/* A directory that has been removed is an empty one, since its processes make it again. */
static bool list(inp_directory_scan *scan) {
    int top = inp_own_files_open(scan->directory);
    bool good = (top >= 0 && inp_own_files_list(top, note_file, scan)) || errno == ENOENT;
    int cause = errno;
    if (top >= 0) close(top);
    errno = cause;
    return good;
}

static void note_archived(inp_directory_scan *scan, inp_segment_key key,
                          const inp_archived *where) {
    inp_followed *process = find_or_add(scan, key.id, where->pid);
    if (!process) return;
    char *stem;
    if (!process->reader.stem) {
        if (asprintf(&stem, "%s/%d-%s", scan->directory, where->pid, inp_id_text_of(key.id).text) <
            0)
            return;
        process->reader.stem = stem;
    }
    process->is_member = process->has_ended = true;
    note_segment(process, (uint32_t)key.number);
}

/* This must come after the listing, so that a segment which moves meanwhile is found in either
 * place. */
static void read_archives(inp_directory_scan *scan) {
    inp_archive_index *index = &scan->readers.archives;
    index->directory = scan->directory;
    index->tree = scan->tree;
    int64_t expired_before = index->expired_until;
    inp_archive_index_update(index);
    scan->has_missed_any |= scan->listed_at && index->expired_until > expired_before &&
                            index->expired_until > scan->listed_at;
    for (uint32_t i = 0; i < index->keys.count; i++)
        note_archived(scan, INP_ITEMS(index->keys.keys, inp_segment_key)[i],
                      INP_ITEMS(index->segments, inp_archived) + i);
}

static void free_process(inp_followed *process) {
    inp_process_reader_drop_tables(&process->reader);
    inp_process_reader_close_file(&process->reader);
    free(process->reader.stem);
}

/* A member whose files have been taken away goes on in new ones, and the file that its reader holds
 * open has to be read to its end. */
static bool is_still_followed(inp_followed *process) {
    bool was_unlisted = process->was_unlisted;
    process->was_unlisted = !process->is_listed;
    /* A server may recycle millions of workers. */
    if (process->is_listed)
        return !process->is_claimed || !inp_process_reader_is_finished(&process->reader);
    if (!process->is_member || !process->reader.stem) return false;
    return process->reader.next_time || (process->reader.has_open_file && !was_unlisted) ||
           !(process->has_ended || inp_process_has_ended(process->pid));
}

static void drop_finished(inp_directory_scan *scan) {
    inp_followed *processes = INP_ITEMS(scan->processes, inp_followed);
    size_t count = INP_COUNT(scan->processes, inp_followed), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_still_followed(&processes[i]))
            processes[kept++] = processes[i];
        else
            free_process(&processes[i]);
    }
    if (kept == count) return;
    scan->processes.size = kept * sizeof *processes;
    inp_table_clear(&scan->ids);
    for (size_t i = 0; i < kept; i++)
        inp_table_intern(&scan->ids, &processes[i].id, sizeof processes[i].id, NULL);
    inp_archive_index_prune(&scan->readers.archives, &scan->ids);
}

/* A grandchild may be found before its parent. */
static void find_members(inp_directory_scan *scan) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < INP_COUNT(scan->processes, inp_followed); i++) {
            inp_followed *process = INP_ITEMS(scan->processes, inp_followed) + i;
            if (process->is_member || !process->is_listed) continue;
            inp_provenance *known = &process->provenance;
            if (!known->id) inp_process_reader_find_provenance(&process->reader, known);
            const inp_followed *parent = find(scan, known->parent);
            process->is_member = process->id == scan->tree || known->tree == scan->tree ||
                                 known->parent == scan->tree || (parent && parent->is_member);
            grew |= process->is_member;
        }
    }
}

bool inp_directory_scan_update(inp_directory_scan *scan) {
    scan->ids.key_size = sizeof(uint64_t);
    int64_t now = inp_wall_time();
    for (size_t i = 0; i < INP_COUNT(scan->processes, inp_followed); i++) {
        inp_followed *process = INP_ITEMS(scan->processes, inp_followed) + i;
        process->is_listed = false;
        process->reader.oldest_own_file = UINT32_MAX;
    }
    if (!list(scan)) return false;
    read_archives(scan);
    scan->listed_at = now;
    find_members(scan);
    drop_finished(scan);
    inp_followed *process;
    INP_EACH_MEMBER (*scan, process) {
        inp_process_reader *reader = &process->reader;
        if (reader->newest - reader->segment <= MOST_SEGMENTS) continue;
        reader->has_missed_segment = true;
        inp_process_reader_seek(reader, reader->newest - MOST_SEGMENTS);
    }
    return true;
}

void inp_directory_scan_free(inp_directory_scan *scan) {
    for (size_t i = 0; i < INP_COUNT(scan->processes, inp_followed); i++)
        free_process(INP_ITEMS(scan->processes, inp_followed) + i);
    inp_buffer_free(&scan->processes);
    inp_table_free(&scan->ids);
    inp_archive_index_free(&scan->readers.archives);
}
