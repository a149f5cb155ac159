#include "recorder/live_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "files/file.h"
#include "os/mapping.h"
#include "os/thread.h"
#include "retention/disk_budget.h"

enum { NAMES_CAPACITY = 2 << 20, PAGE = 4096 };

/* The bytes of the header that never change. */
#define FIXED_SIZE offsetof(inp_live_header, commits)

#define LONGEST_WAIT_FOR_NAMES (100 * INP_MILLISECOND)

bool inp_live_init(inp_live_file *live, const inp_live_plan *plan) {
    size_t names_offset =
        (sizeof(inp_live_header) + plan->packed_process.size + PAGE - 1) / PAGE * PAGE;
    inp_live_header layout = {.version = INP_LIVE_VERSION,
                              .tree = plan->tree->id,
                              .pid = plan->pid,
                              .process_size = (uint32_t)plan->packed_process.size,
                              .names_offset = names_offset,
                              .names_capacity = NAMES_CAPACITY,
                              .rings_offset = names_offset + NAMES_CAPACITY,
                              .ring_capacity = plan->ring_capacity};
    memcpy(layout.magic, INP_LIVE_MAGIC, sizeof layout.magic);
    inp_live_header *header = inp_map(-1, inp_live_size(&layout));
    *live = (inp_live_file){
        .header = header, .tree = plan->tree, .mirror.memory = (const char *)header};
    if (!header) return false;
    memcpy(header, &layout, FIXED_SIZE);
    memcpy(header + 1, plan->packed_process.data, plan->packed_process.size);
    inp_name_log names = inp_live_names(header);
    inp_name_log_reset(&names);
    return true;
}

/* The size comes first, so that processes which start together see each other's claims. */
static bool reserve(const inp_live_file *live, int fd, size_t size) {
    if (!inp_file_size_for_mapping(fd, size)) return false;
    if (inp_disk_allows_live_file(live->tree)) return fallocate(fd, 0, 0, (off_t)size) == 0;
    errno = ENOSPC;
    return false;
}

/* Every file is mapped at the same address, which a handler may be about to copy to. */
static bool map_file(inp_live_file *live, const char *path) {
    /* Read-only to all others, so that few can truncate it. */
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    if (fd < 0) return false;
    size_t size = inp_live_size(live->header);
    struct stat file;
    /* The mapping keeps the lock, which tells any pid namespace that this process lives. */
    flock(fd, LOCK_SH | LOCK_NB);
    char *mapping = fstat(fd, &file) == 0 && reserve(live, fd, size)
                        ? inp_map_over(live->mirror.mapping, fd, size)
                        : NULL;
    int cause = errno;
    close(fd);
    if (!mapping) unlink(path);
    if (mapping) live->inode = file.st_ino;
    if (mapping && !live->mirror.mapping) live->mirror.mapping = mapping;
    errno = cause;
    return mapping != NULL;
}

static bool has_no_writer(void *names) {
    return ((inp_name_log_state *)names)->writers == 0;
}

/* Whatever is added after the mirror is turned on is copied by its writer. */
static bool copy_everything(inp_live_file *live) {
    inp_live_header *header = live->header;
    inp_mirror *mirror = &live->mirror;
    mirror->is_on = true;
    inp_mirror_bytes(mirror, header, offsetof(inp_live_header, loose_gaps));
    inp_mirror_bytes(mirror, header + 1, header->process_size);
    for (inp_sample_totals *gap = header->loose_gaps; gap < header->loose_gaps + INP_CAUSE_COUNT;
         gap++)
        if (gap->count || gap->cpu) inp_mirror_words(mirror, (inp_words){&gap->count, &gap->cpu});

    inp_name_log names = inp_live_names(header);
    uint64_t names_head = header->names.head;
    inp_wait_until(has_no_writer, &header->names, LONGEST_WAIT_FOR_NAMES);
    names.mirror = mirror;
    inp_name_log_mirror(&names, header->names.floor, names_head);

    for (size_t i = 0; i < INP_SHARED_RINGS; i++) {
        inp_ring ring = inp_live_ring(header, i);
        if (ring.state->head > 0) inp_ring_mirror(&ring, mirror, ring.state->tail);
    }
    errno = ENOSYS;
    return mirror->is_on;
}

static void let_go(inp_live_file *live) {
    live->mirror.is_on = live->exists = false;
    inp_map_over(live->mirror.mapping, -1, inp_live_size(live->header));
}

bool inp_live_create_file(inp_live_file *live, const char *path) {
    /* It gets its name once it is whole, so that no reader meets half a header. */
    char unfinished[PATH_MAX + 16];
    snprintf(unfinished, sizeof unfinished, "%s.new", path);
    unlink(unfinished); /* a `truncate` that raced with the last one may have made this anew */
    if (!map_file(live, unfinished)) return false;
    live->exists = copy_everything(live) && rename(unfinished, path) == 0;
    if (live->exists) return true;
    int cause = errno;
    unlink(unfinished);
    let_go(live);
    errno = cause;
    return false;
}

bool inp_live_is_intact(const inp_live_file *live, const struct stat *found) {
    if (found &&
        (found->st_ino != live->inode || (size_t)found->st_size != inp_live_size(live->header)))
        return false;
    /* It may have been overwritten, or emptied and brought back to its size. */
    char start[FIXED_SIZE];
    return live->mirror.is_on &&
           inp_copy_by_kernel(&(struct iovec){start, sizeof start},
                              &(struct iovec){live->mirror.mapping, sizeof start}, 1) &&
           memcmp(start, live->header, sizeof start) == 0;
}

void inp_live_retire(inp_live_file *live, const char *path) {
    unlink(path);
    /* A file that has been given other content is left alone. */
    if (inp_live_is_intact(live, NULL)) {
        uint64_t mark = true;
        char *place = live->mirror.mapping + offsetof(inp_live_header, is_retired);
        inp_copy_by_kernel(&(struct iovec){place, sizeof mark}, &(struct iovec){&mark, sizeof mark},
                           1);
    }
    let_go(live);
}

void inp_live_publish(inp_live_file *live, const inp_checkpoint *checkpoint) {
    inp_live_header *header = live->header;
    inp_checkpoint *unused = &header->checkpoints[(header->commits + 1) % 2];
    *unused = *checkpoint;
    inp_mirror_bytes(&live->mirror, unused, sizeof *unused);
    header->commits++;
    inp_mirror_words(&live->mirror, (inp_words){&header->commits, &header->commits});
}

void inp_live_free(inp_live_file *live) {
    if (!live->header) return;
    size_t size = inp_live_size(live->header);
    live->mirror.is_on = false;
    inp_unmap(live->mirror.mapping, size);
    inp_unmap(live->header, size);
    live->header = NULL;
}
