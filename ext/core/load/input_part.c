/* A chunk refers to nothing outside itself, so whole chunks can be skipped. Only the times in their
 * blocks decide which: never a file's own times, which copying and clock steps make untrue.
 *
 * A segment's chunks are one process's and in order of time, so a search finds where to begin. An
 * output file marks the segments of which it was joined. Any other recording is walked from head to
 * head. What cannot be judged is read. A skipped chunk is replaced by an empty one, so that the
 * profile still knows each process, when it lived, and how its clock was set. */
#include "load/input_part.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/readers.h"
#include "load/block_outline.h"
#include "recording/marks.h"
#include "recording/process_types.h"

/* A block that ends a full chunk bears the time of one thread's sample, and may hold samples of
 * other threads that are later, by less than this many microseconds. */
enum { SLACK = 2000000 };

/* In these modes a row stands for one instant. */
#define MODES_OF_INSTANTS (INP_MODE_BIT(INPROF_MODE_CPU) | INP_MODE_BIT(INPROF_MODE_ALLOC))

/* This is the state of one call of inp_input_part_read. */
typedef struct part_reader {
    const inp_input_part *part;
    const inp_reading *reading;
    inp_stream_listener *listener;
    void *context;
    inprof_error *error;
    uint64_t origin; /* The offsets in warnings count from here. */
    inp_file_window window;
} part_reader;

/* This is what is known of some consecutive blocks of one process. */
typedef struct stretch {
    uint64_t offset;      /* The first block begins here. */
    uint64_t opening_end; /* The first block ends here. */
    uint64_t end;         /* The last block ends here. */
    inp_buffer process;   /* This is the packed `process` map. */
    inp_provenance provenance;
    bool has_waits;        /* A row may last long after the time at which it begins. */
    bool has_late_rows;    /* A row may be written long after its time. */
    bool has_unsure_times; /* Its rows have no times, or its blocks disagree about the clock. */
    int64_t time;          /* This is the latest of the blocks' times. */
    int64_t clock_step;    /* This is the last step that a block has. */
} stretch;

static bool read_buffer(const part_reader *self, inp_buffer *buffer) {
    inp_block_reader blocks = inp_blocks_of_buffer(buffer);
    bool good = inp_read_recording(self->reading, &blocks, self->part->path, self->error);
    inp_blocks_free(&blocks);
    return good;
}

/* Reads from the start of the part, which may have any format, or from the start of a chunk. */
static bool read_range(const part_reader *self, uint64_t offset, uint64_t size) {
    const inp_input_part *part = self->part;
    if (size == 0) return true;
    if (lseek(part->fd, (off_t)offset, SEEK_SET) < 0 && offset > 0)
        return inp_fail_errno(self->error, "cannot read %s", part->path);
    inp_stream *stream = inp_stream_open(part->fd, size, self->listener, self->context);
    if (!stream) return inp_fail_memory(self->error);
    inp_block_reader blocks = inp_blocks_of_stream(stream);
    blocks.offset = offset - self->origin;
    bool good = offset == self->origin
                    ? inp_read_any(self->reading, stream, part->path, self->error)
                    : inp_read_recording(self->reading, &blocks, part->path, self->error) &&
                          inp_stream_check(stream, part->path, self->error);
    inp_blocks_free(&blocks);
    inp_stream_close(stream);
    return good;
}

static bool read_to_end(const part_reader *self, uint64_t offset) {
    return read_range(self, offset, self->window.end - offset);
}

/* Ruby may defer a sample until a long call into C has returned. */
static bool defers_samples(const msgpack_object *process) {
    const msgpack_object *value = inp_unpack_field(process, "runtime");
    inprof_text runtime;
    return value && inp_unpack_text(value, &runtime) && inp_text_starts_with(runtime, "ruby");
}

static void extend_stretch(stretch *blocks, const inp_block_outline *block) {
    blocks->end = block->end;
    if (block->time > blocks->time) blocks->time = block->time;
    if (block->time) blocks->clock_step = block->clock_step;
}

/* Returns false unless the block opens a chunk. */
static bool begin_stretch(stretch *blocks, const inp_block_outline *block) {
    inp_unpacked map = {0};
    inp_buffer_clear(&blocks->process);
    inp_process_types types;
    bool opens = inp_unpack(block->process, &map) == INP_UNPACK_DONE &&
                 map.data.type == MSGPACK_OBJECT_MAP && inp_process_types_read(&map.data, &types) &&
                 inp_buffer_append(&blocks->process, block->process.data, block->process.size);
    if (opens) {
        bool has_waits = (types.modes & ~MODES_OF_INSTANTS) != 0;
        *blocks = (stretch){block->offset,
                            block->end,
                            .process = blocks->process,
                            .provenance = inp_provenance_of(&map.data),
                            .has_waits = has_waits,
                            .has_late_rows = has_waits || defers_samples(&map.data),
                            .has_unsure_times = !types.modes};
        extend_stretch(blocks, block);
    }
    inp_unpacked_free(&map);
    return opens;
}

static bool skip(const part_reader *self, const stretch *blocks) {
    inp_buffer empty = {0};
    inp_empty_chunk_pack(inp_buffer_text(&blocks->process), blocks->time, blocks->clock_step, NULL,
                         &empty);
    bool good = empty.failed ? inp_fail_memory(self->error) : read_buffer(self, &empty);
    inp_buffer_free(&empty);
    return good;
}

static bool wants_no_rows(const inp_reading *reading, const stretch *blocks) {
    const inp_provenance *process = &blocks->provenance;
    if (reading->processes_only) return true;
    if (reading->passed_over && inp_id_is_in(reading->passed_over, process->id)) return true;
    return reading->tree && process->id && !inp_id_is_in(reading->tree, process->id) &&
           !inp_id_is_in(reading->tree, process->tree);
}

/* Turns a time of day into one of the process's steady clock. */
static int64_t steady_time(const part_reader *self, const stretch *blocks, int64_t time) {
    return time - inp_clock_steps_shift(self->reading->clock_steps, &blocks->provenance,
                                        blocks->clock_step);
}

/* An export has no boot time, and dates a block by the beginning of its last wait. */
static bool is_before_period(const part_reader *self, const stretch *blocks) {
    return !blocks->has_unsure_times && (blocks->provenance.boot_time || !blocks->has_waits) &&
           blocks->time + SLACK < steady_time(self, blocks, self->reading->since);
}

/* Returns whether the process's chunks after these blocks hold nothing of the period. */
static bool ends_period(const part_reader *self, const stretch *blocks) {
    int64_t until = self->reading->until;
    return until != INT64_MAX && !blocks->has_unsure_times && !blocks->has_late_rows &&
           blocks->time - SLACK > steady_time(self, blocks, until);
}

/* Outlines the chunk at `offset`. Returns false unless the next chunk or the part's end follows. */
static bool outline_chunk(part_reader *self, uint64_t offset, stretch *chunk, uint64_t *next_id) {
    inp_block_outline block;
    if (!inp_outline_read(&self->window, offset, &block) || !begin_stretch(chunk, &block))
        return false;
    for (*next_id = 0; chunk->end < self->window.end; extend_stretch(chunk, &block)) {
        if (!inp_outline_read(&self->window, chunk->end, &block)) return false;
        if (!block.process.size) {
            chunk->has_unsure_times |= block.time && block.clock_step != chunk->clock_step;
            continue;
        }
        stretch next = {0};
        if (begin_stretch(&next, &block)) *next_id = next.provenance.id;
        inp_buffer_free(&next.process);
        break;
    }
    return true;
}

/* Returns whether what the chunk's first block says can be believed. It need not test the checksum
 * of one that says the same as `known`, which is the last that it has tested. */
static bool is_credible(part_reader *self, const stretch *chunk, stretch *known) {
    inp_block_outline block;
    return (inp_text_equal(inp_buffer_text(&chunk->process), inp_buffer_text(&known->process)) &&
            chunk->clock_step == known->clock_step) ||
           (inp_outline_read_checked(&self->window, chunk->offset, &block) &&
            begin_stretch(known, &block) && chunk->clock_step == known->clock_step);
}

static bool opens_after_period(part_reader *self, const stretch *chunk, stretch *known) {
    inp_block_outline block;
    return ends_period(self, chunk) &&
           inp_outline_read_checked(&self->window, chunk->offset, &block) &&
           begin_stretch(known, &block) && ends_period(self, known);
}

/* Counters are read even outside the period. An export has them in a process's first block, and a
 * sampler has the latest in its last chunk. */
static bool walk(part_reader *self, uint64_t offset) {
    stretch chunk = {0}, known = {0};
    uint64_t unread = offset, previous_id = 0, next_id;
    bool good = true, is_past = false;
    for (; good && outline_chunk(self, offset, &chunk, &next_id); offset = chunk.end) {
        bool goes_on = next_id && next_id == chunk.provenance.id;
        bool is_excluded = wants_no_rows(self->reading, &chunk);
        bool is_unwanted =
            (is_excluded || is_before_period(self, &chunk)) && is_credible(self, &chunk, &known);
        if (is_unwanted || (is_past && goes_on)) {
            bool wants_counters = !is_excluded && chunk.provenance.id != previous_id;
            uint64_t end = wants_counters ? chunk.opening_end : offset;
            good = read_range(self, unread, end - unread) && (!is_unwanted || skip(self, &chunk));
            unread = chunk.end;
        }
        is_past = goes_on && (is_past || opens_after_period(self, &chunk, &known));
        previous_id = chunk.provenance.id;
    }
    inp_buffer_free(&chunk.process);
    inp_buffer_free(&known.process);
    return good && read_to_end(self, unread);
}

/* Returns the offset of the segment's last chunk that opens before `time`, or else that of its
 * first. It steps back from the end in growing strides, since most periods are recent. */
static uint64_t find_chunk(part_reader *self, int64_t time) {
    uint64_t found = self->part->offset, low = found + 1, high = self->window.end;
    for (uint64_t stride = 0; low < high;) {
        uint64_t middle = high - (stride < (high - low) / 2 ? stride : (high - low) / 2);
        inp_block_outline block;
        bool has_one = inp_outline_find_last(&self->window, INP_OPENING_BLOCK, low, middle, &block);
        if (has_one && block.time >= time) {
            high = block.offset;
            stride = self->window.end - high;
        } else {
            if (has_one) found = block.offset;
            low = middle;
        }
    }
    return found;
}

/* Reads a segment whose first and last blocks are in `whole`. */
static bool read_period(part_reader *self, const stretch *whole) {
    const inp_reading *reading = self->reading;
    if (is_before_period(self, whole)) return skip(self, whole);
    uint64_t from = reading->since
                        ? find_chunk(self, steady_time(self, whole, reading->since) - SLACK)
                        : whole->offset;
    if (!ends_period(self, whole)) return read_to_end(self, from);
    /* The first chunk to open after the period may begin with samples that were held up. */
    uint64_t at = find_chunk(self, steady_time(self, whole, reading->until) + SLACK), next_id;
    stretch chunk = {0};
    for (int i = 0; i < 2; i++)
        at = outline_chunk(self, at, &chunk, &next_id) ? chunk.end : self->window.end;
    inp_buffer_free(&chunk.process);
    uint64_t last = find_chunk(self, INT64_MAX);
    if (last <= at || at <= from) return read_to_end(self, from);
    return read_range(self, from, at - from) && read_to_end(self, last);
}

static bool read_segment(part_reader *self) {
    const inp_input_part *part = self->part;
    stretch whole = {0};
    inp_block_outline block;
    bool good;
    if (!inp_outline_read_checked(&self->window, part->offset, &block) ||
        !begin_stretch(&whole, &block) || whole.provenance.id != part->process) {
        good = walk(self, part->offset);
    } else if (self->reading->tree && wants_no_rows(self->reading, &whole)) {
        good = skip(self, &whole);
    } else if (inp_outline_find_last(&self->window, INP_TIMED_BLOCK, part->offset, self->window.end,
                                     &block)) {
        extend_stretch(&whole, &block);
        good = self->reading->processes_only ? skip(self, &whole) : read_period(self, &whole);
    } else {
        good = read_to_end(self, part->offset);
    }
    inp_buffer_free(&whole.process);
    return good;
}

static bool read_chosen_chunks(part_reader *self) {
    return self->part->process ? read_segment(self) : walk(self, self->part->offset);
}

/* Appends the parts of which an output file was joined, the last first. Whatever lies before the
 * earliest that has its end mark counts as one part. */
static void list_joined_parts(const part_reader *self, inp_buffer *parts) {
    inp_input_part part = *self->part;
    uint64_t end = self->window.end;
    for (inp_part_mark mark; inp_part_mark_read(part.fd, end, &mark); end = part.offset) {
        part = (inp_input_part){part.path, part.fd, mark.offset, end - mark.offset,
                                .process = mark.process};
        inp_buffer_append(parts, &part, sizeof part);
    }
    if (end)
        inp_buffer_append(parts, &(inp_input_part){part.path, part.fd, .size = end}, sizeof part);
}

static bool read_joined_file(part_reader *self) {
    inp_buffer parts = {0};
    list_joined_parts(self, &parts);
    bool good = !parts.failed || inp_fail_memory(self->error);
    for (size_t i = INP_COUNT(parts, inp_input_part); good && i-- > 0;) {
        self->part = INP_ITEMS(parts, inp_input_part) + i;
        self->window.end = self->part->offset + self->part->size;
        good = read_chosen_chunks(self);
    }
    inp_buffer_free(&parts);
    return good;
}

bool inp_input_part_read(const inp_input_part *part, const inp_reading *reading,
                         inp_stream_listener *listener, void *context, inprof_error *error) {
    part_reader self = {part, reading, listener, context, error, .window.fd = part->fd};
    if (part->blocks) return read_buffer(&self, part->blocks);
    self.origin = part->offset;
    bool is_selective = reading->since || reading->until != INT64_MAX || reading->tree;
    struct stat file;
    if (!is_selective || part->size == 0 || fstat(part->fd, &file) != 0 || !S_ISREG(file.st_mode) ||
        (uint64_t)file.st_size <= part->offset)
        return read_range(&self, part->offset, part->size);
    uint64_t size = (uint64_t)file.st_size - part->offset;
    self.window.end = part->offset + (part->size < size ? part->size : size);
    bool good = part->process || part->offset ? read_chosen_chunks(&self) : read_joined_file(&self);
    inp_file_window_free(&self.window);
    return good;
}
