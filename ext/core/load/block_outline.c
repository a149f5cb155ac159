#include "load/block_outline.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "recording/block_format.h"
#include "recording/block_reader.h"
#include "recording/msgpack/unpack.h"

/* A `process` map and the two keys after it nearly always end within this many bytes. */
enum { USUAL_PREFIX = 2 << 10 };

enum { SMALLEST_READ = 8 << 10, LARGEST_SEARCH_STEP = 256 << 10 };

/* A file full of false heads would have a search checksum the same bytes again and again. */
enum { MOST_DAMAGED_BLOCKS = 16 };

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* Returns `size` bytes from `offset` on, or fewer if the file ends or cannot be read. */
static inprof_text view(inp_file_window *window, uint64_t offset, uint64_t size) {
    if (offset >= window->end) return inp_text_of("");
    size = smaller(size, window->end - offset);
    inp_buffer *bytes = &window->bytes;
    if (offset < window->offset || offset + size > window->offset + bytes->size) {
        size_t wanted = smaller(size < SMALLEST_READ ? SMALLEST_READ : size, window->end - offset);
        inp_buffer_clear(bytes);
        char *into = inp_buffer_extend(bytes, wanted);
        ssize_t got = into ? pread(window->fd, into, wanted, (off_t)offset) : -1;
        bytes->size = got > 0 ? (size_t)got : 0;
        window->offset = offset;
        if (got <= 0) return inp_text_of("");
    }
    size_t at = offset - window->offset;
    return (inprof_text){bytes->data + at, smaller(size, bytes->size - at)};
}

/* Returns what follows the key at the start of `fields`. Its `data` is NULL if another is there. */
static inprof_text after_key(inprof_text fields, const char *key) {
    inprof_text packed = {fields.data, inp_unpack_value_size(fields)}, name;
    msgpack_object value;
    bool is_there = inp_unpack_scalar(packed, &value) && inp_unpack_text(&value, &name) &&
                    inp_text_is(name, key);
    return is_there ? inp_text_from(fields, packed.size) : (inprof_text){0};
}

/* If `*fields` begins with that key, returns its packed value and moves past it. A value that is
 * cut short is empty, and nothing follows it. */
static inprof_text take_field(inprof_text *fields, const char *key) {
    inprof_text rest = after_key(*fields, key);
    if (!rest.data) return rest;
    size_t size = inp_unpack_value_size(rest);
    *fields = inp_text_from(rest, size ? size : rest.size);
    return (inprof_text){rest.data, size};
}

static bool unpack_time(inprof_text packed, int64_t least, int64_t *time) {
    msgpack_object value;
    return inp_unpack_scalar(packed, &value) &&
           inp_unpack_integer(&value, least, INT64_MAX / 4, time);
}

/* Returns false unless the prefix shows all that an outline has. */
static bool parse_prefix(inprof_text prefix, bool is_whole_body, inp_block_outline *outline) {
    enum { LONGEST_STEP_FIELD = 24 };
    uint32_t fields;
    inprof_text rest = inp_unpack_map_fields(prefix, &fields);
    outline->process = take_field(&rest, "process");
    outline->clock_step = 0;
    if (!unpack_time(take_field(&rest, "time"), 0, &outline->time)) return false;
    if (!is_whole_body && rest.size < LONGEST_STEP_FIELD) return false;
    inprof_text step = take_field(&rest, "clock_step");
    return !step.size || unpack_time(step, -INT64_MAX / 4, &outline->clock_step);
}

static bool read_outline(inp_file_window *window, uint64_t offset, bool checks,
                         inp_block_outline *outline) {
    inp_block_head head;
    if (!inp_block_head_parse(view(window, offset, INP_BLOCK_HEAD_SIZE), &head)) return false;
    uint64_t body_offset = offset + INP_BLOCK_HEAD_SIZE;
    outline->offset = offset;
    outline->end = body_offset + head.size;
    if (outline->end > window->end) return false;
    if (!checks && head.size > USUAL_PREFIX &&
        parse_prefix(view(window, body_offset, USUAL_PREFIX), false, outline))
        return true;
    inprof_text body = view(window, body_offset, head.size);
    return body.size == head.size &&
           (!checks || crc32(0, (const Bytef *)body.data, head.size) == head.checksum) &&
           parse_prefix(body, true, outline);
}

bool inp_outline_read(inp_file_window *window, uint64_t offset, inp_block_outline *outline) {
    return read_outline(window, offset, false, outline);
}

bool inp_outline_read_checked(inp_file_window *window, uint64_t offset,
                              inp_block_outline *outline) {
    return read_outline(window, offset, true, outline);
}

/* Returns the last offset from `from` on and before `to` at which a block seems to begin, or `to`.
 * With `must_open`, it passes over blocks that plainly open no chunk. */
static uint64_t last_candidate(inp_file_window *window, bool must_open, uint64_t from,
                               uint64_t to) {
    enum { LOOKAHEAD = INP_BLOCK_HEAD_SIZE + 16 };
    inprof_text bytes = view(window, from, to - from + LOOKAHEAD);
    uint64_t last = to;
    for (const char *at = bytes.data, *end = at + bytes.size;
         (at = memmem(at, (size_t)(end - at), INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE)); at++) {
        uint64_t offset = from + (uint64_t)(at - bytes.data);
        if (offset >= to || end - at <= INP_BLOCK_HEAD_SIZE) break;
        uint32_t fields;
        inprof_text body = {at + INP_BLOCK_HEAD_SIZE, (size_t)(end - at - INP_BLOCK_HEAD_SIZE)};
        if (!must_open || !after_key(inp_unpack_map_fields(body, &fields), "time").data)
            last = offset;
    }
    return last;
}

bool inp_outline_find_last(inp_file_window *window, inp_block_kind kind, uint64_t from, uint64_t to,
                           inp_block_outline *outline) {
    bool must_open = kind == INP_OPENING_BLOCK;
    uint64_t step = SMALLEST_READ / 2;
    for (int damaged = 0; to > from && damaged < MOST_DAMAGED_BLOCKS;) {
        uint64_t start = to - smaller(step, to - from);
        uint64_t candidate = last_candidate(window, must_open, start, to);
        if (candidate == to) {
            to = start;
            step = smaller(2 * step, LARGEST_SEARCH_STEP);
            continue;
        }
        to = candidate;
        if (!inp_outline_read_checked(window, candidate, outline))
            damaged++;
        else if (outline->time && (!must_open || outline->process.size))
            return true;
    }
    return false;
}

void inp_file_window_free(inp_file_window *window) {
    inp_buffer_free(&window->bytes);
}
