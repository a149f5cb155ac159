#include "native/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES_AT_ONCE = 1 << 20, MOST_ENTRIES = 1 << 18 };

typedef struct entry {
    uintptr_t start, end;
    uint32_t name;
    uint32_t order;
} entry;

static void add_line(inp_perf_map *map, const char *line) {
    char *rest;
    entry added = {.start = strtoull(line, &rest, 16),
                   .order = (uint32_t)INP_COUNT(map->entries, entry)};
    added.end = added.start + strtoull(rest, &rest, 16);
    if (rest[0] != ' ' || !rest[1] || added.end <= added.start) return;
    rest++;
    added.name = inp_table_intern(&map->names, rest, strlen(rest), NULL);
    if (added.name != INP_NO_INDEX) inp_buffer_append(&map->entries, &added, sizeof added);
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void read_more(inp_perf_map *map, int fd) {
    char *text = malloc(MOST_BYTES_AT_ONCE);
    ssize_t got = text ? pread(fd, text, MOST_BYTES_AT_ONCE, (off_t)map->read) : 0;
    for (char *line = text, *end;
         got > 0 && (end = memchr(line, '\n', (size_t)(text + got - line))); line = end + 1) {
        *end = '\0';
        add_line(map, line);
        map->read += (uint64_t)(end + 1 - line);
    }
    free(text);
    if (map->entries.size)
        qsort(map->entries.data, INP_COUNT(map->entries, entry), sizeof(entry), compare_entries);
}

void inp_perf_map_update(inp_perf_map *map) {
    char path[48];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) return;
    struct stat file;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
        (file.st_uid == geteuid() || file.st_uid == 0) && (uint64_t)file.st_size > map->read &&
        INP_COUNT(map->entries, entry) < MOST_ENTRIES)
        read_more(map, fd);
    close(fd);
}

uint32_t inp_perf_map_name_at(const inp_perf_map *map, uintptr_t address) {
    const entry *found = inp_buffer_last_up_to(&map->entries, sizeof(entry), address);
    return found && address < found->end ? found->name : INP_NO_INDEX;
}

void inp_perf_map_free(inp_perf_map *map) {
    inp_table_free(&map->names);
    inp_buffer_free(&map->entries);
    map->read = 0;
}
