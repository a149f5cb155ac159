/* Recordings, with their blocks made whole again so that changes get past the checksums. */
#include <zlib.h>

#include "exercise.h"
#include "recording/chunk_writer.h"

enum { SIZE_AT = 10, CHECKSUM_AT = 15 };

static void put_big_endian(char *at, uint32_t value) {
    for (int i = 3; i >= 0; i--, value >>= 8)
        at[i] = (char)value;
}

static char *find_block(char *from, const char *end) {
    return memmem(from, (size_t)(end - from), INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE);
}

/* A body runs to the next block. One whose size begins with 0xff stays damaged. */
static void mend_blocks(char *start, char *end) {
    for (char *head = find_block(start, end); head && end - head >= INP_BLOCK_HEAD_SIZE;) {
        char *body = head + INP_BLOCK_HEAD_SIZE, *next = find_block(body, end);
        uint32_t size = (uint32_t)((next ? next : end) - body);
        if (head[SIZE_AT] != '\xff') {
            put_big_endian(head + SIZE_AT, size);
            put_big_endian(head + CHECKSUM_AT, (uint32_t)crc32(0, (const Bytef *)body, size));
        }
        head = next;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    inp_buffer bytes = {0};
    if (!inp_buffer_append(&bytes, data, size)) return 0;
    mend_blocks(bytes.data, bytes.data + size);
    fuzz_exercise(fuzz_write("in.inprof", inp_buffer_text(&bytes)));
    inp_buffer_free(&bytes);
    return 0;
}
