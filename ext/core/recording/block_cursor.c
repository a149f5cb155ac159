#include "recording/block_cursor.h"

#include <unistd.h>

bool inp_cursor_begin(inp_block_cursor *cursor, int fd, uint64_t offset, uint64_t size) {
    *cursor = (inp_block_cursor){0};
    if (lseek(fd, (off_t)offset, SEEK_SET) >= 0)
        cursor->stream = inp_stream_open(fd, size, NULL, NULL);
    cursor->blocks = inp_blocks_of_stream(cursor->stream);
    return cursor->stream != NULL;
}

inp_block_status inp_cursor_next(inp_block_cursor *cursor) {
    inp_block_status status = inp_blocks_next(&cursor->blocks, &cursor->block);
    if (status != INP_BLOCK_WHOLE) return status;
    bool is_map = inp_unpack(cursor->block.body, &cursor->body) == INP_UNPACK_DONE &&
                  cursor->body.data.type == MSGPACK_OBJECT_MAP;
    return is_map ? INP_BLOCK_WHOLE : INP_BLOCK_DAMAGED;
}

void inp_cursor_end(inp_block_cursor *cursor) {
    inp_unpacked_free(&cursor->body);
    inp_blocks_free(&cursor->blocks);
    inp_stream_close(cursor->stream);
}
