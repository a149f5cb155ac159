#include "push/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "format/block_reader.h"
#include "format/file_names.h"

enum { LONG_AGO = 2000000 }; /* microseconds */

typedef struct reading {
    int fd;
    uint64_t base; /* where in the file the stream begins */
    inp_stream *stream;
    inp_block_reader blocks;

    inp_block block;
    msgpack_unpacked body;
} reading;

/* End it either way. */
static bool begin(reading *self, const char *file, uint64_t offset) {
    *self = (reading){open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), .base = offset};
    msgpack_unpacked_init(&self->body);
    if (self->fd >= 0 && lseek(self->fd, (off_t)offset, SEEK_SET) >= 0)
        self->stream = inp_stream_open(self->fd, UINT64_MAX, NULL, NULL);
    self->blocks = inp_blocks_of_stream(self->stream);
    return self->stream != NULL;
}

static void end(reading *self) {
    msgpack_unpacked_destroy(&self->body);
    inp_blocks_free(&self->blocks);
    inp_stream_close(self->stream);
    if (self->fd >= 0) close(self->fd);
}

/* A whole block has a map for its body. */
static inp_block_status next(reading *self) {
    inp_block_status status = inp_blocks_next(&self->blocks, &self->block);
    if (status != INP_BLOCK_WHOLE) return status;
    msgpack_unpacked_destroy(&self->body);
    msgpack_unpacked_init(&self->body);
    bool is_map = inp_unpack(self->block.body, &self->body) == INP_UNPACK_DONE &&
                  self->body.data.type == MSGPACK_OBJECT_MAP;
    return is_map ? INP_BLOCK_WHOLE : INP_BLOCK_DAMAGED;
}

/* A block from the future is due at once, since the clock has been set back. */
static int64_t time_of(const inp_tail *tail, const reading *self) {
    const msgpack_object *value = inp_unpack_field(&self->body.data, "time");
    int64_t time, now = inp_push_wall_time(tail->clock);
    return value && inp_unpack_integer(value, 1, now, &time) ? time : now - LONG_AGO;
}

static void take_block(inp_tail *tail, const reading *self) {
    const msgpack_object *process = inp_unpack_field(&self->body.data, "process");
    if (process) {
        tail->chunk_offset = self->base + self->block.offset;
        tail->is_in_chunk = inp_chunk_read_process(tail->chunk, process) && tail->chunk->knows_mode;
    }
    if (tail->is_in_chunk && !inp_chunk_read_block(tail->chunk, &self->body.data)) return;
    tail->is_in_chunk = false;
    tail->has_met_damage = true;
}

static void end_chunk(inp_tail *tail, int64_t since) {
    inp_chunk_read_so_far(tail->chunk, since);
    inp_chunk_read_drop(tail->chunk);
    tail->is_in_chunk = false;
}

/* Brings the tables back to where they were, and adds no samples. */
static void reread(inp_tail *tail, reading *self) {
    while (self->base + self->blocks.offset < tail->offset) {
        inp_block_status status = next(self);
        if (status == INP_BLOCK_END || status == INP_BLOCK_CUT) break;
        if (status == INP_BLOCK_WHOLE) take_block(tail, self);
    }
    inp_chunk_read_so_far(tail->chunk, INT64_MAX);
}

static bool take_blocks(inp_tail *tail, reading *self, int64_t until) {
    for (bool has_taken = false;; has_taken = true) {
        inp_block_status status = next(self);
        if (status == INP_BLOCK_END || status == INP_BLOCK_CUT) return has_taken;
        if (status == INP_BLOCK_WHOLE) {
            int64_t time = time_of(tail, self);
            if (time >= until) {
                tail->next_time = time;
                return has_taken;
            }
            if (inp_unpack_field(&self->body.data, "process")) end_chunk(tail, tail->since);
            take_block(tail, self);
            if (time > tail->last_time) tail->last_time = time;
        } else {
            end_chunk(tail, tail->since);
            tail->has_met_damage = true;
        }
        uint64_t offset = self->base + self->blocks.offset;
        if (offset <= tail->offset) return has_taken; /* a newer format, which it cannot pass */
        tail->offset = offset;
    }
}

static bool read_segment(inp_tail *tail, inp_symbols *symbols, int64_t until) {
    inp_segment_path file = inp_segment_path_of(tail->stem, tail->segment);
    struct stat status;
    if (stat(file.text, &status) != 0) {
        tail->has_missed_segment |= errno == ENOENT && tail->segment < tail->newest;
        return false;
    }
    if ((uint64_t)status.st_size <= tail->offset) return false;
    bool is_resting = !tail->chunk, has_taken = false;
    reading self;
    if (begin(&self, file.text, is_resting ? tail->chunk_offset : tail->offset) &&
        (!is_resting || (tail->chunk = calloc(1, sizeof *tail->chunk)))) {
        tail->chunk->profile = symbols->profile;
        tail->chunk->symbols = symbols;
        if (is_resting) reread(tail, &self);
        has_taken = take_blocks(tail, &self, until);
        if (has_taken) inp_chunk_read_so_far(tail->chunk, tail->since);
    }
    end(&self);
    return has_taken;
}

bool inp_tail_read(inp_tail *tail, inp_symbols *symbols, int64_t until) {
    if (tail->next_time && tail->next_time >= until) return false;
    tail->next_time = 0;
    bool has_taken = read_segment(tail, symbols, until);
    /* A segment is complete before the next is made. */
    while (!tail->next_time && tail->segment < tail->newest) {
        inp_tail_rest(tail);
        tail->segment++;
        tail->offset = tail->chunk_offset = 0;
        has_taken |= read_segment(tail, symbols, until);
    }
    return has_taken;
}

void inp_tail_rest(inp_tail *tail) {
    if (tail->chunk) inp_chunk_reader_free(tail->chunk);
    free(tail->chunk);
    tail->chunk = NULL;
    tail->is_in_chunk = false;
}

bool inp_tail_find_parent(const inp_tail *tail, uint64_t *parent) {
    reading self;
    bool is_there = begin(&self, inp_segment_path_of(tail->stem, tail->newest).text, 0) &&
                    next(&self) == INP_BLOCK_WHOLE;
    const msgpack_object *process = is_there ? inp_unpack_field(&self.body.data, "process") : NULL;
    const msgpack_object *value = process && process->type == MSGPACK_OBJECT_MAP
                                      ? inp_unpack_field(process, "parent_id")
                                      : NULL;
    inprof_text id;
    char digits[17] = "";
    if (value && inp_unpack_text(value, &id) && id.size < sizeof digits)
        memcpy(digits, id.data, id.size);
    *parent = strtoull(digits, NULL, 16);
    end(&self);
    return is_there;
}
