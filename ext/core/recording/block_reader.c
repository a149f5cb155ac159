#include "recording/block_reader.h"

#include <string.h>
#include <zlib.h>

#include "recording/block_format.h"

enum { MOST_BODY_SIZE = 64 * 1024 * 1024 };
enum { VERSION_AT = 8, SIZE_AT = 9, CHECKSUM_AT = 14, UINT32_MARKER = 0xce, MOST_FIXINT = 0x7f };

static size_t available(const inp_block_reader *reader) {
    return reader->window.size - reader->at;
}

static void advance(inp_block_reader *reader, size_t size) {
    reader->at += size;
    reader->offset += size;
}

/* The window grows with the bytes that arrive, never with a size that a head merely claims. */
static bool fill(inp_block_reader *reader, size_t wanted) {
    inp_buffer *window = &reader->window;
    while (available(reader) < wanted && reader->stream) {
        if (reader->at) memmove(window->data, window->data + reader->at, available(reader));
        window->size -= reader->at;
        reader->at = 0;
        if (!inp_stream_read(reader->stream, window)) reader->stream = NULL;
    }
    return available(reader) >= wanted;
}

static uint32_t big_endian(const unsigned char *at) {
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

bool inp_block_head_parse(inprof_text bytes, inp_block_head *head) {
    const unsigned char *at = (const unsigned char *)bytes.data;
    if (bytes.size < INP_BLOCK_HEAD_SIZE || memcmp(at, INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE) != 0)
        return false;
    *head = (inp_block_head){big_endian(at + SIZE_AT + 1), big_endian(at + CHECKSUM_AT + 1)};
    return at[VERSION_AT] == INP_FORMAT_VERSION && at[SIZE_AT] == UINT32_MARKER &&
           at[CHECKSUM_AT] == UINT32_MARKER && head->size <= MOST_BODY_SIZE;
}

/* Tells what begins at the reader's position, and stays there. */
static inp_block_status examine(inp_block_reader *reader, inp_block *block) {
    bool has_head = fill(reader, INP_BLOCK_HEAD_SIZE);
    size_t have = available(reader);
    if (have == 0) return INP_BLOCK_END;
    const char *start = reader->window.data + reader->at;
    if (memcmp(start, INP_BLOCK_MAGIC, have < VERSION_AT ? have : VERSION_AT) != 0)
        return INP_BLOCK_FOREIGN;
    if (!has_head) return INP_BLOCK_CUT;
    block->version = (unsigned char)start[VERSION_AT];
    if (block->version > INP_FORMAT_VERSION && block->version <= MOST_FIXINT)
        return INP_BLOCK_NEWER;
    inp_block_head head;
    if (!inp_block_head_parse((inprof_text){start, have}, &head)) return INP_BLOCK_DAMAGED;
    if (!fill(reader, INP_BLOCK_HEAD_SIZE + head.size)) return INP_BLOCK_CUT;
    block->body = (inprof_text){reader->window.data + reader->at + INP_BLOCK_HEAD_SIZE, head.size};
    if (crc32(0, (const Bytef *)block->body.data, head.size) == head.checksum)
        return INP_BLOCK_WHOLE;
    reader->wasted += head.size;
    return INP_BLOCK_DAMAGED;
}

/* Moves to the next whole block that begins before `limit`, or else ends the stream. */
static bool resynchronise(inp_block_reader *reader, uint64_t limit) {
    advance(reader, 1);
    /* A file full of false heads would have each of them checksum the same bytes again. */
    while (reader->offset < limit && reader->wasted < 4 * (reader->offset + MOST_BODY_SIZE) &&
           fill(reader, INP_BLOCK_HEAD_SIZE)) {
        const char *from = reader->window.data + reader->at;
        const char *magic = memmem(from, available(reader), INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE);
        if (!magic) {
            advance(reader, available(reader) - (INP_BLOCK_MAGIC_SIZE - 1));
            continue;
        }
        advance(reader, (size_t)(magic - from));
        inp_block next;
        if (examine(reader, &next) == INP_BLOCK_WHOLE) return true;
        advance(reader, 1);
    }
    advance(reader, available(reader));
    reader->stream = NULL;
    return false;
}

inp_block_status inp_blocks_next(inp_block_reader *reader, inp_block *block) {
    *block = (inp_block){.offset = reader->offset};
    inp_block_status status = examine(reader, block);
    bool first = block->offset == 0;
    if (status == INP_BLOCK_WHOLE) {
        advance(reader, INP_BLOCK_HEAD_SIZE + block->body.size);
        return status;
    }
    if (status == INP_BLOCK_FOREIGN && first) {
        /* If only the first block's magic is damaged, the second is no further off than this. */
        if (resynchronise(reader, INP_BLOCK_HEAD_SIZE + MOST_BODY_SIZE + 1))
            status = INP_BLOCK_DAMAGED;
    } else if (status != INP_BLOCK_END && !(status == INP_BLOCK_NEWER && first)) {
        bool goes_on = resynchronise(reader, UINT64_MAX);
        if (status == INP_BLOCK_FOREIGN || (status == INP_BLOCK_CUT && goes_on))
            status = INP_BLOCK_DAMAGED;
    }
    return status;
}

void inp_blocks_free(inp_block_reader *reader) {
    inp_buffer_free(&reader->window);
}
