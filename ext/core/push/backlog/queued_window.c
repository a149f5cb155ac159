#include "push/backlog/queued_window.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "files/file.h"
#include "push/shards.h"

#define MAGIC "inprofw"

/* A header that tells of more requests than this is damaged. */
enum { MOST_REQUESTS = 1 << 14 };

/* In a file, a window is this header, its inp_request_record, its inp_advance, and its bodies. */
typedef struct header {
    char magic[sizeof MAGIC - 1];
    char format;
    int64_t start;
    uint32_t advance_count, request_count;
    uint32_t outcome, may_be_stored;
} header;

static uint64_t advances_offset(const inp_queued_window *window) {
    return sizeof(header) + (uint64_t)window->request_count * sizeof(inp_request_record);
}

/* Returns where a body begins. An `index` one past the last gives the end of the last body. */
static uint64_t body_offset(const inp_queued_window *window, size_t index) {
    uint64_t offset =
        advances_offset(window) + (uint64_t)window->advance_count * sizeof(inp_advance);
    for (size_t i = 0; i < index; i++)
        offset += window->requests[i].record.size;
    return offset;
}

static void set_size(inp_queued_window *window) {
    window->size =
        ((body_offset(window, window->request_count) - 1) | (INP_BACKLOG_ALIGNMENT - 1)) + 1;
}

static uint32_t checksum_of(const inp_buffer *body) {
    return (uint32_t)crc32(0, (const Bytef *)body->data, (uInt)body->size);
}

static bool write_at(const inp_queued_window *window, uint64_t offset, inprof_text bytes) {
    return inp_file_write_at(window->fd, window->offset + offset, bytes);
}

static bool read_at(const inp_queued_window *window, uint64_t offset, size_t size,
                    inp_buffer *bytes) {
    inp_buffer_clear(bytes);
    if (size == 0) return true;
    void *room = inp_buffer_extend(bytes, size);
    return room && pread(window->fd, room, size, (off_t)(window->offset + offset)) == (ssize_t)size;
}

bool inp_queued_window_plan(inp_queued_window *window, const inp_buffer *advances,
                            const inp_buffer *bodies) {
    window->advance_count = (uint32_t)INP_COUNT(*advances, inp_advance);
    window->request_count = (uint32_t)INP_COUNT(*bodies, inp_buffer);
    window->requests = calloc(window->request_count, sizeof *window->requests);
    if (!window->requests) return false;
    for (size_t i = 0; i < window->request_count; i++) {
        const inp_buffer *body = INP_ITEMS(*bodies, inp_buffer) + i;
        window->requests[i].record = (inp_request_record){.in_flight = INP_ALL_SHARDS,
                                                          .size = (uint32_t)body->size,
                                                          .checksum = checksum_of(body)};
    }
    set_size(window);
    return true;
}

/* The magic is not written, so that this neither completes a new window nor revives an erased one.
 */
bool inp_queued_window_update(const inp_queued_window *window) {
    const header head = {"",
                         window->format,
                         window->start,
                         window->advance_count,
                         window->request_count,
                         window->outcome,
                         window->may_be_stored};
    inp_buffer bytes = {0};
    inp_buffer_append(&bytes, (const char *)&head + sizeof head.magic,
                      sizeof head - sizeof head.magic);
    const inp_request *request;
    INP_EACH_REQUEST (window, request)
        inp_buffer_append(&bytes, &request->record, sizeof request->record);
    bool good = !bytes.failed && write_at(window, sizeof head.magic, inp_buffer_text(&bytes));
    inp_buffer_free(&bytes);
    return good;
}

bool inp_queued_window_write(const inp_queued_window *window, const inp_buffer *advances,
                             const inp_buffer *bodies) {
    bool good = inp_queued_window_update(window) &&
                write_at(window, advances_offset(window), inp_buffer_text(advances));
    for (size_t i = 0; good && i < window->request_count; i++)
        good = write_at(window, body_offset(window, i),
                        inp_buffer_text(INP_ITEMS(*bodies, inp_buffer) + i));
    return good && write_at(window, 0, (inprof_text){MAGIC, strlen(MAGIC)});
}

static bool read_requests(inp_queued_window *window) {
    inp_buffer records = {0};
    bool good =
        read_at(window, sizeof(header), advances_offset(window) - sizeof(header), &records) &&
        (window->requests = calloc(window->request_count, sizeof *window->requests));
    for (size_t i = 0; good && i < window->request_count; i++) {
        inp_request_record record = INP_ITEMS(records, inp_request_record)[i];
        if (record.in_flight) {
            window->may_be_stored = true;
            if (window->outcome == INP_PUSH_SENT) window->outcome = INP_PUSH_UNCERTAIN;
        }
        record.in_flight = 0;
        if (record.halvings > INP_MOST_HALVINGS) record.halvings = INP_MOST_HALVINGS;
        window->requests[i].record = record;
    }
    inp_buffer_free(&records);
    return good;
}

static bool read_window(int fd, uint64_t offset, uint64_t room, inp_queued_window *window) {
    header head;
    if (pread(fd, &head, sizeof head, (off_t)offset) != sizeof head ||
        memcmp(head.magic, MAGIC, sizeof head.magic) != 0 || head.request_count == 0 ||
        head.request_count > MOST_REQUESTS || head.outcome >= INP_PUSH_OUTCOME_COUNT ||
        head.start < 0)
        return false;
    *window = (inp_queued_window){.fd = fd,
                                  .offset = offset,
                                  .format = head.format,
                                  .start = head.start,
                                  .advance_count = head.advance_count,
                                  .request_count = head.request_count,
                                  .outcome = (inp_push_outcome)head.outcome,
                                  .may_be_stored = head.may_be_stored != 0};
    if (advances_offset(window) > room || !read_requests(window)) return false;
    /* A window that was cut short is still to be counted, but nothing past the end is read. */
    const bool is_whole = body_offset(window, window->request_count) <= room;
    for (size_t i = 0; !is_whole && i < window->request_count; i++)
        if (body_offset(window, i + 1) > room) window->requests[i].record.size = 0;
    if (body_offset(window, 0) > room) window->advance_count = 0;
    set_size(window);
    return true;
}

bool inp_queued_window_find(int fd, uint64_t offset, inp_queued_window *window) {
    struct stat file;
    if (fstat(fd, &file) != 0) return false;
    for (; offset < (uint64_t)file.st_size; offset += INP_BACKLOG_ALIGNMENT)
        if (read_window(fd, offset, (uint64_t)file.st_size - offset, window)) return true;
    return false;
}

bool inp_queued_window_read_advances(const inp_queued_window *window, inp_buffer *advances) {
    return read_at(window, advances_offset(window), window->advance_count * sizeof(inp_advance),
                   advances);
}

bool inp_queued_window_read_body(const inp_queued_window *window, const inp_request *request,
                                 inp_buffer *body) {
    return read_at(window, body_offset(window, (size_t)(request - window->requests)),
                   request->record.size, body) &&
           body->size > 0 && checksum_of(body) == request->record.checksum;
}

bool inp_queued_window_erase(const inp_queued_window *window) {
    const char nothing[sizeof MAGIC - 1] = "";
    return write_at(window, 0, (inprof_text){nothing, sizeof nothing});
}
