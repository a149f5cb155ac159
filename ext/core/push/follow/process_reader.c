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

/* A block with no sound time is taken to be this many microseconds old. */
enum { LONG_AGO = 2000000 };

/* The checkpoint and the network need descriptors too. */
enum { MOST_OPEN_FILES = 256 };

/* This reads the part of a segment from `base` on. */
typedef struct reading {
    uint64_t base;
    inp_block_cursor cursor;
} reading;

/* A block from the future is due at once, since the clock has been set back. */
static int64_t time_of(const inp_process_reader *reader, const reading *self) {
    const msgpack_object *value = inp_cursor_field(&self->cursor, "time");
    int64_t time, step = 0, now = inp_push_wall_time(reader->clock);
    inp_clock_step_in(&self->cursor.body.data, &step);
    return value && inp_unpack_integer(value, 1 - step, now - step, &time) ? time + step
                                                                           : now - LONG_AGO;
}

static void take_block(inp_process_reader *reader, const reading *self) {
    const msgpack_object *process = inp_cursor_field(&self->cursor, "process");
    if (process) {
        reader->chunk_offset = self->base + self->cursor.block.offset;
        reader->is_in_chunk = inp_chunk_read_process(reader->chunk, process) &&
                              inp_process_types_are_known(&reader->chunk->types);
    }
    inp_clock_step_in(&self->cursor.body.data, &reader->clock_step);
    if (reader->is_in_chunk && !inp_chunk_read_block(reader->chunk, &self->cursor.body.data))
        return;
    reader->is_in_chunk = false;
    reader->has_met_damage = true;
}

static void end_chunk(inp_process_reader *reader, int64_t since) {
    inp_chunk_read_so_far(reader->chunk, since);
    inp_chunk_read_drop(reader->chunk);
    reader->is_in_chunk = false;
}

/* Brings the tables back to where they were, and adds no samples. */
static void reread(inp_process_reader *reader, reading *self) {
    while (self->base + self->cursor.blocks.offset < reader->offset) {
        inp_block_status status = inp_cursor_next(&self->cursor);
        if (status == INP_BLOCK_END || status == INP_BLOCK_CUT) break;
        if (status == INP_BLOCK_WHOLE) take_block(reader, self);
    }
    inp_chunk_read_so_far(reader->chunk, INT64_MAX);
}

static bool take_blocks(inp_process_reader *reader, reading *self, int64_t until) {
    for (bool has_taken = false;; has_taken = true) {
        inp_block_status status = inp_cursor_next(&self->cursor);
        if (status == INP_BLOCK_END || status == INP_BLOCK_CUT) return has_taken;
        if (status == INP_BLOCK_WHOLE) {
            int64_t time = time_of(reader, self);
            if (time >= until) {
                reader->next_time = time;
                return has_taken;
            }
            if (inp_cursor_field(&self->cursor, "process")) end_chunk(reader, reader->since);
            take_block(reader, self);
            if (time > reader->last_time) reader->last_time = time;
        } else {
            end_chunk(reader, reader->since);
            reader->has_met_damage = true;
        }
        uint64_t offset = self->base + self->cursor.blocks.offset;
        if (offset <= reader->offset) return has_taken; /* The block is of a newer format. */
        reader->offset = offset;
    }
}

static int open_to_read(const char *path) {
    return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool read_part(inp_process_reader *reader, inp_symbols *symbols, int64_t until, int fd,
                      uint64_t start, uint64_t size) {
    if (size <= reader->offset) return false;
    struct stat file;
    inp_profile_add_owner(symbols->profile, fstat(fd, &file) == 0 ? file.st_uid : INP_NOBODY);
    inp_before_reading(reader->shared->archives.hook, fd);
    bool lacks_tables = !reader->chunk, has_taken = false;
    reading self = {.base = lacks_tables ? reader->chunk_offset : reader->offset};
    if (inp_cursor_begin(&self.cursor, fd, start + self.base, size - self.base) &&
        (!lacks_tables || (reader->chunk = calloc(1, sizeof *reader->chunk)))) {
        reader->chunk->profile = symbols->profile;
        reader->chunk->symbols = symbols;
        if (lacks_tables) reread(reader, &self);
        has_taken = take_blocks(reader, &self, until);
        if (has_taken) inp_chunk_read_so_far(reader->chunk, reader->since);
    }
    inp_cursor_end(&self.cursor);
    return has_taken;
}

void inp_process_reader_close_file(inp_process_reader *reader) {
    if (!reader->has_open_file) return;
    close(reader->fd);
    reader->has_open_file = false;
    reader->shared->open_files--;
}

static bool read_archived(inp_process_reader *reader, inp_symbols *symbols, int64_t until,
                          const inp_archived *archived) {
    inp_process_reader_close_file(reader);
    if (archived->size <= reader->offset || archived->end < reader->since) return false;
    int fd = inp_archive_index_open(&reader->shared->archives, archived);
    reader->has_missed_segment |= fd < 0 && errno == ENOENT;
    if (fd < 0) return false;
    bool has_taken = read_part(reader, symbols, until, fd, archived->offset, archived->size);
    close(fd);
    if (!reader->next_time) {
        reader->offset = archived->size; /* Its last block may have been cut short. */
        inp_process_reader_drop_tables(reader);
    }
    return has_taken;
}

/* The file is kept open, so that what is in it can still be read after it has been removed. */
static bool read_own_file(inp_process_reader *reader, inp_symbols *symbols, int64_t until, int fd) {
    if (!reader->has_open_file) reader->shared->open_files++;
    reader->has_open_file = true;
    reader->fd = fd;
    struct stat file;
    bool has_taken = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                     read_part(reader, symbols, until, fd, 0, (uint64_t)file.st_size);
    if (reader->shared->open_files > MOST_OPEN_FILES) inp_process_reader_close_file(reader);
    return has_taken;
}

static bool read_segment(inp_process_reader *reader, inp_symbols *symbols, int64_t until) {
    inp_archive_index *archives = &reader->shared->archives;
    inp_segment_key key = {reader->id, reader->segment};
    const inp_archived *archived = inp_archive_index_find(archives, key);
    if (archived) return read_archived(reader, symbols, until, archived);
    int fd = reader->has_open_file
                 ? reader->fd
                 : open_to_read(inp_segment_path_of(reader->stem, reader->segment).text);
    if (fd >= 0) return read_own_file(reader, symbols, until, fd);
    if (errno != ENOENT) return false;

    /* It may have gone into an archive since the directory was listed. */
    if (reader->segment >= reader->oldest_own_file) inp_archive_index_update(archives);
    archived = inp_archive_index_find(archives, key);
    reader->has_missed_segment |= !archived && reader->segment < reader->newest;
    return archived && read_archived(reader, symbols, until, archived);
}

bool inp_process_reader_is_finished(const inp_process_reader *reader) {
    const inp_archived *last = inp_archive_index_find(
        &reader->shared->archives, (inp_segment_key){reader->id, reader->newest});
    return last && reader->oldest_own_file == UINT32_MAX && reader->segment == reader->newest &&
           (reader->offset >= last->size || last->end < reader->since);
}

void inp_process_reader_seek(inp_process_reader *reader, uint32_t segment) {
    inp_process_reader_drop_tables(reader);
    inp_process_reader_close_file(reader);
    reader->segment = segment;
    reader->offset = reader->chunk_offset = 0;
}

bool inp_process_reader_read(inp_process_reader *reader, inp_symbols *symbols, int64_t until) {
    if (reader->next_time && reader->next_time >= until) return false;
    reader->next_time = 0;
    bool has_taken = read_segment(reader, symbols, until);
    /* A segment is complete before the next is made. */
    while (!reader->next_time && reader->segment < reader->newest) {
        inp_process_reader_seek(reader, reader->segment + 1);
        has_taken |= read_segment(reader, symbols, until);
    }
    return has_taken;
}

void inp_process_reader_drop_tables(inp_process_reader *reader) {
    if (reader->chunk) inp_chunk_reader_free(reader->chunk);
    free(reader->chunk);
    reader->chunk = NULL;
    reader->is_in_chunk = false;
}

bool inp_process_reader_find_provenance(const inp_process_reader *reader,
                                        inp_provenance *provenance) {
    int fd = open_to_read(inp_segment_path_of(reader->stem, reader->newest).text);
    if (fd < 0) return false;
    inp_before_reading(reader->shared->archives.hook, fd);
    bool is_there = inp_segment_read_provenance(fd, provenance, NULL);
    close(fd);
    return is_there;
}
