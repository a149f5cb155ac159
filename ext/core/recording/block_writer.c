#include "recording/block_writer.h"

#include <zlib.h>

#include "recording/block_format.h"
#include "recording/msgpack/pack.h"

size_t inp_block_begin(inp_buffer *out) {
    size_t start = out->size;
    inp_buffer_extend(out, INP_BLOCK_HEAD_SIZE);
    return start;
}

bool inp_block_end(inp_buffer *out, size_t start) {
    size_t end = out->size;
    out->size = start;
    if (out->failed) return false;

    /* The head has a fixed size, so it can be packed into the bytes that were reserved. */
    const Bytef *body = (const Bytef *)out->data + start + INP_BLOCK_HEAD_SIZE;
    uint32_t body_size = (uint32_t)(end - start - INP_BLOCK_HEAD_SIZE);
    uint32_t checksum = (uint32_t)crc32(0, body, body_size);
    msgpack_packer packer = inp_packer_for(out);
    inp_buffer_append(out, INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE);
    msgpack_pack_uint8(&packer, INP_FORMAT_VERSION);
    msgpack_pack_fix_uint32(&packer, body_size);
    msgpack_pack_fix_uint32(&packer, checksum);
    out->size = end;
    return true;
}
