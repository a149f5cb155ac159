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

static inp_followed *find(const inp_census *census, uint64_t id) {
    uint32_t index = inp_table_find(&census->ids, &id, sizeof id);
    return index < INP_COUNT(census->processes, inp_followed)
               ? INP_ITEMS(census->processes, inp_followed) + index
               : NULL;
}

static inp_followed *find_or_add(inp_census *census, uint64_t id, pid_t pid) {
    inp_followed process = {
        id, .pid = pid, .is_member = !census->family,
        .tail = {.shared = &census->tails, .id = id, .oldest_own_file = UINT32_MAX}};
    if (find(census, id) || !inp_buffer_append(&census->processes, &process, sizeof process))
        return find(census, id);
    if (inp_table_intern(&census->ids, &id, sizeof id, NULL) == INP_NO_INDEX)
        census->processes.size -= sizeof process;
    return find(census, id);
}

static void note_segment(inp_followed *process, uint32_t segment) {
    if (!process->is_listed || segment < process->oldest) process->oldest = segment;
    if (segment > process->tail.newest) process->tail.newest = segment;
    process->is_listed = true;
}

/* The stem is made anew, since a process that changes its user takes its files along. */
static void note_file(void *context, int place, const inp_own_file *file) {
    (void)place;
    inp_census *census = context;
    if (file->name.kind != INP_FILE_SEGMENT) return;
    inp_followed *process = find_or_add(census, file->name.id, file->name.pid);
    if (!process) return;
    if (!process->is_listed) {
        bool is_on_top = *file->place == '.';
        char *stem;
        if (asprintf(&stem, "%s/%s%s%.*s", census->directory, is_on_top ? "" : file->place,
                     is_on_top ? "" : "/", file->name.stem_size, file->text) < 0)
            return;
        free(process->tail.stem);
        process->tail.stem = stem;
    }
    note_segment(process, (uint32_t)file->name.number);
    process->tail.oldest_own_file = process->oldest;
}

/* A directory that has been removed is an empty one, since its processes make it again. */
static bool list(inp_census *census) {
    int top = inp_own_files_open(census->directory);
    bool good = (top >= 0 && inp_own_files_list(top, note_file, census)) || errno == ENOENT;
    int cause = errno;
    if (top >= 0) close(top);
    errno = cause;
    return good;
}

static void note_archived(inp_census *census, inp_segment_key key, const inp_archived *where) {
    inp_followed *process = find_or_add(census, key.id, where->pid);
    if (!process) return;
    char *stem;
    if (!process->tail.stem) {
        if (asprintf(&stem, "%s/%d-%s", census->directory, where->pid,
                     inp_id_text_of(key.id).text) < 0)
            return;
        process->tail.stem = stem;
    }
    process->is_member = process->has_ended = true;
    note_segment(process, (uint32_t)key.number);
}

/* It comes after the listing, so that a segment which moves meanwhile is found in either place. */
static void read_archives(inp_census *census) {
    inp_archive_index *index = &census->tails.archives;
    index->directory = census->directory;
    index->family = census->family;
    int64_t expired_before = index->expired_until;
    inp_archive_index_update(index);
    census->has_missed_any |= census->listed_at && index->expired_until > expired_before &&
                              index->expired_until > census->listed_at;
    for (uint32_t i = 0; i < index->keys.count; i++)
        note_archived(census, INP_ITEMS(index->keys.keys, inp_segment_key)[i],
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

static void drop_finished(inp_census *census) {
    inp_followed *processes = INP_ITEMS(census->processes, inp_followed);
    size_t count = INP_COUNT(census->processes, inp_followed), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_still_followed(&processes[i]))
            processes[kept++] = processes[i];
        else
            free_process(&processes[i]);
    }
    if (kept == count) return;
    census->processes.size = kept * sizeof *processes;
    inp_table_clear(&census->ids);
    for (size_t i = 0; i < kept; i++)
        inp_table_intern(&census->ids, &processes[i].id, sizeof processes[i].id, NULL);
    inp_archive_index_narrow(&census->tails.archives, &census->ids);
}

/* A grandchild may be found before its parent. */
static void find_members(inp_census *census) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++) {
            inp_followed *process = INP_ITEMS(census->processes, inp_followed) + i;
            if (process->is_member || !process->is_listed) continue;
            inp_provenance *known = &process->provenance;
            if (!known->id) inp_tail_find_provenance(&process->tail, known);
            const inp_followed *parent = find(census, known->parent);
            process->is_member = process->id == census->family || known->family == census->family ||
                                 known->parent == census->family || (parent && parent->is_member);
            grew |= process->is_member;
        }
    }
}

bool inp_census_update(inp_census *census) {
    census->ids.key_size = sizeof(uint64_t);
    int64_t now = inp_wall_time();
    for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++) {
        inp_followed *process = INP_ITEMS(census->processes, inp_followed) + i;
        process->is_listed = false;
        process->tail.oldest_own_file = UINT32_MAX;
    }
    if (!list(census)) return false;
    read_archives(census);
    census->listed_at = now;
    find_members(census);
    drop_finished(census);
    inp_followed *process;
    INP_EACH_MEMBER (*census, process) {
        inp_tail *tail = &process->tail;
        if (tail->newest - tail->segment <= MOST_SEGMENTS) continue;
        tail->has_missed_segment = true;
        inp_tail_move(tail, tail->newest - MOST_SEGMENTS);
    }
    return true;
}

void inp_census_free(inp_census *census) {
    for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++)
        free_process(INP_ITEMS(census->processes, inp_followed) + i);
    inp_buffer_free(&census->processes);
    inp_table_free(&census->ids);
    inp_archive_index_free(&census->tails.archives);
}
