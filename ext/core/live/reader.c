#include "live/reader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "live/encoder.h"

enum { MOST_ATTEMPTS = 100, MOST_PART_SIZE = 64 << 20, LARGEST_PROCESS_MAP = 1 << 20 };

static bool read_at(int fd, uint64_t offset, void *to, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

static bool is_capacity(uint64_t size) {
    return size >= 4096 && size <= MOST_PART_SIZE && (size & (size - 1)) == 0;
}

static bool read_header(int fd, inp_live_header *header, inprof_error *error) {
    struct stat file;
    if (fstat(fd, &file) != 0) return inp_fail(error, INPROF_BAD_FILE, "not a live file");
    if (file.st_size == 0) return inp_fail(error, INPROF_BAD_FILE, "a live file that was emptied");
    if (!read_at(fd, 0, header, sizeof *header) ||
        memcmp(header->magic, INP_LIVE_MAGIC, sizeof header->magic) != 0)
        return inp_fail(error, INPROF_BAD_FILE, "not a live file");
    if (header->version < INP_LIVE_OLDEST_VERSION || header->version > INP_LIVE_VERSION)
        return inp_fail(error, INPROF_BAD_FILE,
                        "a live file of version %u, which needs a newer inprof", header->version);
    if (!is_capacity(header->names_capacity) || !is_capacity(header->ring_capacity) ||
        header->names_offset > MOST_PART_SIZE ||
        header->names_offset % sizeof(inp_name_entry) != 0 ||
        header->names_offset < sizeof *header + header->process_size ||
        header->rings_offset != header->names_offset + header->names_capacity ||
        inp_live_size(header) > (uint64_t)file.st_size)
        return inp_fail(error, INPROF_BAD_FILE, "a live file that is cut short or damaged");
    return true;
}

/* Copies the part of a ring buffer that is in use to the same place in `copy`. */
static bool read_span(int fd, inp_live_header *copy, inp_ring_buffer buffer, uint64_t from,
                      uint64_t to) {
    if (to - from > buffer.capacity) return false;
    size_t base = (size_t)(buffer.bytes - (char *)copy),
           offset = inp_ring_buffer_offset(buffer, from);
    size_t size = to - from;
    size_t first = size < buffer.capacity - offset ? size : buffer.capacity - offset;
    return read_at(fd, base + offset, buffer.bytes + offset, first) &&
           read_at(fd, base, buffer.bytes, size - first);
}

/* Each read covers what the ones before it refer to, since a running process keeps writing. */
static bool read_state(int fd, const inp_live_header *layout, inp_live_header *copy) {
    const size_t fixed = offsetof(inp_live_header, commits);
    uint64_t commits_before, commits_after;
    memcpy(copy, layout, fixed);
    if (!read_at(fd, fixed, &commits_before, sizeof commits_before) ||
        !read_at(fd, fixed, (char *)copy + fixed, sizeof *copy - fixed + layout->process_size))
        return false;
    const inp_checkpoint *checkpoint = &copy->checkpoints[commits_before % 2];
    for (size_t i = 0; i < INP_SHARED_RINGS; i++)
        if (!read_span(fd, copy, inp_live_ring(copy, i).buffer, checkpoint->tails[i],
                       copy->rings[i].head))
            return false;
    copy->commits = commits_before;
    return read_at(fd, offsetof(inp_live_header, names), &copy->names, sizeof copy->names) &&
           read_span(fd, copy, inp_live_names(copy).buffer, copy->names.floor, copy->names.head) &&
           read_at(fd, fixed, &commits_after, sizeof commits_after) &&
           commits_after == commits_before;
}

static int64_t time_of_last_record(inp_ring_buffer ring, uint64_t from, uint64_t to) {
    inp_record record = {0};
    for (uint64_t at = 0; at + sizeof record <= to - from; at += inp_record_size(record.depth))
        inp_ring_buffer_read(ring, from + at, &record, sizeof record);
    return record.time;
}

static bool encode(inp_live_header *copy, int64_t time, inp_live_rest *rest) {
    inp_checkpoint *checkpoint = &copy->checkpoints[copy->commits % 2];
    inp_encoder encoder;
    if (!inp_encoder_init(&encoder, copy)) return false;
    for (size_t i = 0; i < INP_SHARED_RINGS; i++) {
        inp_ring_buffer ring = inp_live_ring(copy, i).buffer;
        uint64_t from = checkpoint->tails[i], to = copy->rings[i].head;
        inp_encode_ring(&encoder, ring, from, to);
        int64_t last = time_of_last_record(ring, from, to);
        time = last > time ? last : time;
    }
    inp_encode_loose_gaps(&encoder, time, copy->loose_gaps, checkpoint->loose_gaps);
    bool done = inp_encoder_end_block(&encoder, time);
    if (done) {
        *rest = (inp_live_rest){(uint32_t)checkpoint->segment, checkpoint->size, encoder.blocks};
        encoder.blocks = (inp_buffer){0};
    }
    inp_encoder_free(&encoder);
    return done;
}

bool inp_live_read(int fd, inp_live_rest *rest, inprof_error *error) {
    inp_live_header layout = {0};
    if (!read_header(fd, &layout, error)) return false;
    if (layout.is_retired) {
        *rest = (inp_live_rest){.segment = INP_LIVE_RETIRED};
        return true;
    }
    inp_live_header *copy =
        aligned_alloc(_Alignof(inp_live_header), (inp_live_size(&layout) | 63) + 1);
    if (!copy) return inp_fail_memory(error);
    bool steady = false;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && !steady; attempt++)
        steady = read_state(fd, &layout, copy);
    bool done = steady ? encode(copy, copy->checkpoints[copy->commits % 2].time, rest) ||
                             inp_fail_memory(error)
                       : inp_fail(error, INPROF_BAD_FILE, "a live file that is damaged");
    free(copy);
    return done;
}

bool inp_provenance_of_live_file(int fd, inp_provenance *provenance) {
    inp_live_header header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, INP_LIVE_MAGIC, sizeof header.magic) != 0 ||
        header.process_size > LARGEST_PROCESS_MAP)
        return false;
    inprof_text packed = {NULL, header.process_size};
    char *bytes = malloc(packed.size + 1);
    packed.data = bytes;
    inp_unpacked map = {0};
    bool is_there = bytes && pread(fd, bytes, packed.size, sizeof header) == (ssize_t)packed.size &&
                    inp_unpack(packed, &map) == INP_UNPACK_DONE;
    if (is_there) *provenance = inp_provenance_of(&map.data);
    inp_unpacked_free(&map);
    free(bytes);
    return is_there;
}
