#include "push/follow/process_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/users.h"
#include "recording/block_cursor.h"
#include "recording/file_names.h"
#include "recording/segment_summary.h"

enum { LONG_AGO = 2000000 }; /* microseconds */

/* The ledger and the network need descriptors too. */
enum { MOST_HELD_FILES = 256 };

/* The part of a segment from `base` on. */
typedef struct reading {
    uint64_t base;
    inp_block_cursor cursor;
} reading;

/* A block from the future is due at once, since the clock has been set back. */
static int64_t time_of(const inp_tail *tail, const reading *self) {
    const msgpack_object *value = inp_cursor_field(&self->cursor, "time");
    int64_t time, step = 0, now = inp_push_wall_time(tail->clock);
    inp_clock_step_in(&self->cursor.body.data, &step);
    return value && inp_unpack_integer(value, 1 - step, now - step, &time) ? time + step
                                                                           : now - LONG_AGO;
}

static void take_block(inp_tail *tail, const reading *self) {
    const msgpack_object *process = inp_cursor_field(&self->cursor, "process");
    if (process) {
        tail->chunk_offset = self->base + self->cursor.block.offset;
        tail->is_in_chunk = inp_chunk_read_process(tail->chunk, process) &&
                            inp_process_types_are_known(&tail->chunk->types);
    }
    inp_clock_step_in(&self->cursor.body.data, &tail->clock_step);
    if (tail->is_in_chunk && !inp_chunk_read_block(tail->chunk, &self->cursor.body.data)) return;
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
    while (self->base + self->cursor.blocks.offset < tail->offset) {
        inp_block_status status = inp_cursor_next(&self->cursor);
        if (status == INP_BLOCK_END || status == INP_BLOCK_CUT) break;
        if (status == INP_BLOCK_WHOLE) take_block(tail, self);
    }
    inp_chunk_read_so_far(tail->chunk, INT64_MAX);
}

static bool take_blocks(inp_tail *tail, reading *self, int64_t until) {
    for (bool has_taken = false;; has_taken = true) {
        inp_block_status status = inp_cursor_next(&self->cursor);
        if (status == INP_BLOCK_END || status == INP_BLOCK_CUT) return has_taken;
        if (status == INP_BLOCK_WHOLE) {
            int64_t time = time_of(tail, self);
            if (time >= until) {
                tail->next_time = time;
                return has_taken;
            }
            if (inp_cursor_field(&self->cursor, "process")) end_chunk(tail, tail->since);
            take_block(tail, self);
            if (time > tail->last_time) tail->last_time = time;
        } else {
            end_chunk(tail, tail->since);
            tail->has_met_damage = true;
        }
        uint64_t offset = self->base + self->cursor.blocks.offset;
        if (offset <= tail->offset) return has_taken; /* a newer format, which it cannot pass */
        tail->offset = offset;
    }
}

static int open_to_read(const char *path) {
    return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool read_part(inp_tail *tail, inp_symbols *symbols, int64_t until, int fd, uint64_t start,
                      uint64_t size) {
    if (size <= tail->offset) return false;
    struct stat file;
    inp_profile_add_owner(symbols->profile, fstat(fd, &file) == 0 ? file.st_uid : INP_NOBODY);
    inp_before_reading(tail->shared->archives.hook, fd);
    bool is_resting = !tail->chunk, has_taken = false;
    reading self = {.base = is_resting ? tail->chunk_offset : tail->offset};
    if (inp_cursor_begin(&self.cursor, fd, start + self.base, size - self.base) &&
        (!is_resting || (tail->chunk = calloc(1, sizeof *tail->chunk)))) {
        tail->chunk->profile = symbols->profile;
        tail->chunk->symbols = symbols;
        if (is_resting) reread(tail, &self);
        has_taken = take_blocks(tail, &self, until);
        if (has_taken) inp_chunk_read_so_far(tail->chunk, tail->since);
    }
    inp_cursor_end(&self.cursor);
    return has_taken;
}

void inp_tail_let_go(inp_tail *tail) {
    if (!tail->is_holding) return;
    close(tail->held);
    tail->is_holding = false;
    tail->shared->held_files--;
}

static bool read_archived(inp_tail *tail, inp_symbols *symbols, int64_t until,
                          const inp_archived *place) {
    inp_tail_let_go(tail);
    if (place->size <= tail->offset || place->end < tail->since) return false;
    int fd = inp_archive_index_open(&tail->shared->archives, place);
    tail->has_missed_segment |= fd < 0 && errno == ENOENT;
    if (fd < 0) return false;
    bool has_taken = read_part(tail, symbols, until, fd, place->offset, place->size);
    close(fd);
    if (!tail->next_time) {
        tail->offset = place->size; /* even if its last block was cut short */
        inp_tail_rest(tail);
    }
    return has_taken;
}

/* The file is kept open, so that what is in it can still be read after it has been removed. */
static bool read_own_file(inp_tail *tail, inp_symbols *symbols, int64_t until, int fd) {
    if (!tail->is_holding) tail->shared->held_files++;
    tail->is_holding = true;
    tail->held = fd;
    struct stat file;
    bool has_taken = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                     read_part(tail, symbols, until, fd, 0, (uint64_t)file.st_size);
    if (tail->shared->held_files > MOST_HELD_FILES) inp_tail_let_go(tail);
    return has_taken;
}

static bool read_segment(inp_tail *tail, inp_symbols *symbols, int64_t until) {
    inp_archive_index *archives = &tail->shared->archives;
    inp_segment_key key = {tail->id, tail->segment};
    const inp_archived *place = inp_archive_index_find(archives, key);
    if (place) return read_archived(tail, symbols, until, place);
    int fd = tail->is_holding ? tail->held
                              : open_to_read(inp_segment_path_of(tail->stem, tail->segment).text);
    if (fd >= 0) return read_own_file(tail, symbols, until, fd);
    if (errno != ENOENT) return false;

    /* It may have gone into an archive since the directory was listed. */
    if (tail->segment >= tail->oldest_own_file) inp_archive_index_update(archives);
    place = inp_archive_index_find(archives, key);
    tail->has_missed_segment |= !place && tail->segment < tail->newest;
    return place && read_archived(tail, symbols, until, place);
}

bool inp_tail_is_spent(const inp_tail *tail) {
    const inp_archived *last =
        inp_archive_index_find(&tail->shared->archives, (inp_segment_key){tail->id, tail->newest});
    return last && tail->oldest_own_file == UINT32_MAX && tail->segment == tail->newest &&
           (tail->offset >= last->size || last->end < tail->since);
}

void inp_tail_move(inp_tail *tail, uint32_t segment) {
    inp_tail_rest(tail);
    inp_tail_let_go(tail);
    tail->segment = segment;
    tail->offset = tail->chunk_offset = 0;
}

bool inp_tail_read(inp_tail *tail, inp_symbols *symbols, int64_t until) {
    if (tail->next_time && tail->next_time >= until) return false;
    tail->next_time = 0;
    bool has_taken = read_segment(tail, symbols, until);
    /* A segment is complete before the next is made. */
    while (!tail->next_time && tail->segment < tail->newest) {
        inp_tail_move(tail, tail->segment + 1);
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

bool inp_tail_find_provenance(const inp_tail *tail, inp_provenance *provenance) {
    int fd = open_to_read(inp_segment_path_of(tail->stem, tail->newest).text);
    if (fd < 0) return false;
    inp_before_reading(tail->shared->archives.hook, fd);
    bool is_there = inp_segment_read_provenance(fd, provenance, NULL);
    close(fd);
    return is_there;
}
