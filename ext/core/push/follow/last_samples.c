#include "push/follow/last_samples.h"

#include <fcntl.h>
#include <unistd.h>

#include "live/reader.h"
#include "recording/block_cursor.h"
#include "recording/file_names.h"

/* The live file is of use only if it continues the segment that the reader has read to its end. */
static bool read_rest(const inp_process_reader *reader, inp_live_rest *rest) {
    char path[PATH_MAX + sizeof INP_LIVE_SUFFIX];
    snprintf(path, sizeof path, "%s" INP_LIVE_SUFFIX, reader->stem);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return false;
    bool is_read = inp_live_read(fd, rest, NULL);
    close(fd);
    return is_read && rest->segment == reader->segment && rest->size <= reader->offset;
}

/* Returns the time of the last block that it took. */
static int64_t add_blocks(inp_buffer *bytes, inp_symbols *symbols, int64_t since) {
    inp_block_cursor cursor = {.blocks = inp_blocks_of_buffer(bytes)};
    inp_chunk_reader chunk = {.profile = symbols->profile, .symbols = symbols};
    int64_t last = 0;
    while (inp_cursor_next(&cursor) == INP_BLOCK_WHOLE) {
        const msgpack_object *process = inp_cursor_field(&cursor, "process");
        if (process) inp_chunk_read_end(&chunk, since, INT64_MAX);
        if ((process && !inp_chunk_read_process(&chunk, process)) ||
            !inp_process_types_are_known(&chunk.types) ||
            inp_chunk_read_block(&chunk, &cursor.body.data))
            break;
        if (chunk.block_time > last) last = chunk.block_time;
    }
    inp_chunk_read_end(&chunk, since, INT64_MAX);
    inp_chunk_reader_free(&chunk);
    inp_cursor_end(&cursor);
    return last;
}

int64_t inp_last_samples_read(inp_process_reader *reader, inp_symbols *symbols) {
    inp_live_rest rest = {0};
    int64_t since = reader->since, last = 0;
    uint32_t sites = symbols->profile->sites.count;
    if (read_rest(reader, &rest)) {
        /* The process was killed between writing a block and noting that, so the two overlap. */
        if (rest.size < reader->offset && reader->last_time >= since) since = reader->last_time + 1;
        /* A live file has the steady clock's times, and does not tell of a step. */
        last = add_blocks(&rest.blocks, symbols, since - reader->clock_step) + reader->clock_step;
    }
    inp_buffer_free(&rest.blocks);
    if (symbols->profile->sites.count == sites) return 0;
    reader->since = last + 1;
    return last;
}
