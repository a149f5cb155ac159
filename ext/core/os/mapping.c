#include "os/mapping.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "files/file.h"

void *inp_map_over(void *old, int fd, size_t size) {
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    /* Writable memory may be refused after the old mapping has gone, which would leave a hole. */
    int access = old && fd < 0 ? PROT_NONE : PROT_READ | PROT_WRITE;
    void *memory = mmap(old, size, access, flags | (old ? MAP_FIXED : 0), fd, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, size, MADV_DONTFORK);
    /* Read-ahead and huge pages would each make a first touch cost megabytes. */
    madvise(memory, size, fd < 0 ? MADV_NOHUGEPAGE : MADV_RANDOM);
    return memory;
}

void *inp_map(int fd, size_t size) {
    return inp_map_over(NULL, fd, size);
}

void *inp_map_for_children(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void inp_unmap(void *memory, size_t size) {
    if (memory) munmap(memory, size);
}

typedef struct mapping {
    inprof_range range;
    unsigned long long inode; /* This is 0 for anonymous memory. */
    bool is_main_stack;
    bool is_anonymous_code;
} mapping;

static bool next_mapping(FILE *maps, mapping *out) {
    char line[256];
    if (!fgets(line, sizeof line, maps)) return false;
    char *at;
    out->range.start = strtoull(line, &at, 16);
    out->range.end = strtoull(at + 1, &at, 16);
    bool is_code = strnlen(at, 4) == 4 && at[3] == 'x';
    for (int skipped = 0; skipped < 3 && at; skipped++) /* permissions, offset, device */
        at = strchr(at + 1, ' ');
    out->inode = at ? strtoull(at, NULL, 10) : 0;
    out->is_main_stack = out->inode == 0 && strstr(line, "[stack]");
    out->is_anonymous_code =
        is_code && (out->inode == 0 || strstr(line, "/memfd:") || strstr(line, "/dev/zero"));
    while (!strchr(line, '\n'))
        if (!fgets(line, sizeof line, maps)) return false;
    return true;
}

static bool holds(inprof_range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

/* The main stack's mapping grows on demand, into room that the kernel keeps free for it. */
static inprof_range with_room_to_grow(inprof_range stack) {
    const uintptr_t most = (uintptr_t)128 << 20;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    stack.start = stack.end - (limit.rlim_cur < most ? limit.rlim_cur : most);
    return stack;
}

inprof_range inp_mapping_of_stack(uintptr_t handle) {
    inprof_range stack = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return stack;
    for (mapping each; stack.end == 0 && next_mapping(maps, &each);) {
        /* glibc and musl keep a thread's handle just above its stack. */
        if (handle != INP_MAIN_STACK && holds(each.range, handle))
            stack = (inprof_range){each.range.start, handle};
        if (handle == INP_MAIN_STACK && each.is_main_stack) stack = with_room_to_grow(each.range);
    }
    fclose(maps);
    return stack;
}

void inp_mapping_list_anonymous_code(inp_buffer *ranges) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return;
    for (mapping each; next_mapping(maps, &each);)
        if (each.is_anonymous_code) inp_buffer_append(ranges, &each.range, sizeof each.range);
    fclose(maps);
}

bool inprof_module_range(uintptr_t address, inprof_range *range) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return false;
    mapping file = {0};
    for (mapping each; next_mapping(maps, &each);) {
        if (each.inode == file.inode)
            file.range.end = each.range.end;
        else if (holds(file.range, address))
            break;
        else
            file = each;
    }
    fclose(maps);
    *range = file.range;
    return file.inode != 0 && holds(file.range, address);
}

bool inp_file_size_for_mapping(int fd, size_t size) {
    struct statfs system;
    if (fstatfs(fd, &system) != 0 || !inp_file_size_is_allowed(size)) return false;
    switch (system.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
        return ftruncate(fd, (off_t)size) == 0;
    default:
        errno = ENOTSUP;
        return false;
    }
}
