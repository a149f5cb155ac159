#include "push/census.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "format/file_names.h"
#include "os/file.h"

enum { ID_SIZE = 16 };

/* More than a recording ever has at once. */
enum { MOST_SEGMENTS = 64 };

typedef struct segment_name {
    pid_t pid;
    uint64_t id;
    uint32_t segment;
    int stem_size;
} segment_name;

/* PID-ID.N.inprof */
static bool parse(const char *name, segment_name *out) {
    size_t digits = strspn(name, "0123456789");
    const char *id = name + digits + 1;
    if (digits < 1 || digits > 9 || id[-1] != '-' || strspn(id, "0123456789abcdef") != ID_SIZE ||
        id[ID_SIZE] != '.')
        return false;
    const char *number = id + ID_SIZE + 1;
    *out = (segment_name){(pid_t)strtol(name, NULL, 10), strtoull(id, NULL, 16),
                          (uint32_t)strtoul(number, NULL, 10), (int)(number - 1 - name)};
    digits = strspn(number, "0123456789");
    return digits >= 1 && digits <= 9 && strcmp(number + digits, INP_RECORDING_SUFFIX) == 0;
}

static inp_followed *find(const inp_census *census, uint64_t id) {
    uint32_t index = inp_table_find(&census->ids, &id, sizeof id);
    return index < INP_COUNT(census->processes, inp_followed)
               ? INP_ITEMS(census->processes, inp_followed) + index
               : NULL;
}

static inp_followed *add(inp_census *census, const segment_name *name) {
    inp_followed process = {name->id, .pid = name->pid, .is_member = !census->family};
    if (!inp_buffer_append(&census->processes, &process, sizeof process)) return NULL;
    if (inp_table_intern(&census->ids, &name->id, sizeof name->id, NULL) == INP_NO_INDEX)
        census->processes.size -= sizeof process;
    return find(census, name->id);
}

/* The stem is made anew, since a process that changes its user takes its files along. */
static void note_file(inp_census *census, const char *directory, const char *file) {
    segment_name name;
    if (!parse(file, &name)) return;
    inp_followed *process = find(census, name.id);
    if (!process && !(process = add(census, &name))) return;
    if (!process->is_listed) {
        char *stem;
        if (asprintf(&stem, "%s/%.*s", directory, name.stem_size, file) < 0) return;
        free(process->tail.stem);
        process->tail.stem = stem;
        process->oldest = name.segment;
        process->is_listed = true;
    }
    if (name.segment < process->oldest) process->oldest = name.segment;
    if (name.segment > process->tail.newest) process->tail.newest = name.segment;
}

static void list_for_user(inp_census *census, const char *name) {
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/%s", census->directory, name);
    DIR *files = inp_directory_open(AT_FDCWD, directory);
    for (const struct dirent *entry; files && (entry = readdir(files));)
        note_file(census, directory, entry->d_name);
    if (files) closedir(files);
}

static bool list(inp_census *census) {
    DIR *files = opendir(census->directory);
    if (!files) return false;
    for (const struct dirent *entry; (entry = readdir(files));) {
        if (inp_text_starts_with(inp_text_of(entry->d_name), INP_USER_PREFIX))
            list_for_user(census, entry->d_name);
        else
            note_file(census, census->directory, entry->d_name);
    }
    closedir(files);
    return true;
}

static void free_process(inp_followed *process) {
    inp_tail_rest(&process->tail);
    free(process->tail.stem);
}

static void drop_unlisted(inp_census *census) {
    inp_followed *processes = INP_ITEMS(census->processes, inp_followed);
    size_t count = INP_COUNT(census->processes, inp_followed), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (processes[i].is_listed)
            processes[kept++] = processes[i];
        else
            free_process(&processes[i]);
    }
    if (kept == count) return;
    census->processes.size = kept * sizeof *processes;
    inp_table_clear(&census->ids);
    for (size_t i = 0; i < kept; i++)
        inp_table_intern(&census->ids, &processes[i].id, sizeof processes[i].id, NULL);
}

/* A grandchild may be found before its parent. */
static void find_members(inp_census *census) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++) {
            inp_followed *process = INP_ITEMS(census->processes, inp_followed) + i;
            if (process->is_member || !process->is_listed) continue;
            process->knows_parent =
                process->knows_parent || inp_tail_find_parent(&process->tail, &process->parent);
            const inp_followed *parent = find(census, process->parent);
            process->is_member = process->id == census->family ||
                                 process->parent == census->family || (parent && parent->is_member);
            grew |= process->is_member;
        }
    }
}

static bool lacks_any(const inp_census *census) {
    for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++)
        if (!INP_ITEMS(census->processes, inp_followed)[i].is_listed) return true;
    return false;
}

bool inp_census_update(inp_census *census) {
    census->ids.key_size = sizeof(uint64_t);
    for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++)
        INP_ITEMS(census->processes, inp_followed)[i].is_listed = false;
    /* One listing can miss a file that is moved meanwhile, which would then be pushed again. */
    if (!list(census) || (lacks_any(census) && !list(census))) return false;
    find_members(census);
    drop_unlisted(census);
    inp_followed *process;
    INP_EACH_MEMBER (*census, process) {
        inp_tail *tail = &process->tail;
        if (tail->newest - tail->segment <= MOST_SEGMENTS) continue;
        inp_tail_rest(tail);
        tail->has_missed_segment = true;
        tail->segment = tail->newest - MOST_SEGMENTS;
        tail->offset = tail->chunk_offset = 0;
    }
    return true;
}

uint64_t inp_census_measure(const inp_followed *process, bool removes) {
    uint64_t size = 0;
    uint32_t newest = process->tail.newest;
    for (uint32_t back = 0; back <= newest - process->oldest && back <= MOST_SEGMENTS; back++) {
        inp_segment_path path = inp_segment_path_of(process->tail.stem, newest - back);
        struct stat file;
        if (lstat(path.text, &file) == 0) size += (uint64_t)file.st_blocks * 512;
        if (removes) unlink(path.text);
    }
    return size;
}

void inp_census_free(inp_census *census) {
    for (size_t i = 0; i < INP_COUNT(census->processes, inp_followed); i++)
        free_process(INP_ITEMS(census->processes, inp_followed) + i);
    inp_buffer_free(&census->processes);
    inp_table_free(&census->ids);
}
