#include "recording/marks.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "recording/block_reader.h"
#include "recording/block_writer.h"
#include "recording/chunk_writer.h"
#include "recording/msgpack/pack.h"
#include "recording/msgpack/unpack.h"

/* A part's mark is {"time": 0, "part": [process, size]}, whose integers take 9 bytes each. */
static const char part_lead[] = "\x82\xa4time\x00\xa4part\x92";
enum {
    LEAD_SIZE = sizeof part_lead - 1,
    FIELD_SIZE = 9,
    PART_BODY_SIZE = LEAD_SIZE + 2 * FIELD_SIZE
};

void inp_empty_chunk_pack(inprof_text packed_process, int64_t time, int64_t clock_step,
                          const inp_counters *counters, inp_buffer *out) {
    inp_chunk_writer *writer = inp_chunk_writer_new(packed_process);
    if (writer) inp_chunk_clock_step(writer, clock_step);
    if (writer && counters) inp_chunk_counters(writer, counters);
    if (!writer || !inp_chunk_end_block(writer, time, out)) out->failed = true;
    inp_chunk_writer_free(writer);
}

void inp_segment_pack_end_mark(inp_buffer *out) {
    static const char body[] = "\x82\xa4time\x00\xa4last\xc3";
    size_t start = inp_block_begin(out);
    inp_buffer_append(out, body, sizeof body - 1);
    inp_block_end(out, start);
}

bool inp_segment_has_end_mark(int fd, uint64_t size) {
    inp_buffer mark = {0};
    inp_segment_pack_end_mark(&mark);
    char found[64];
    bool has = !mark.failed && size > mark.size &&
               pread(fd, found, sizeof found, (off_t)(size - mark.size)) == (ssize_t)mark.size &&
               memcmp(found, mark.data, mark.size) == 0;
    inp_buffer_free(&mark);
    return has;
}

void inp_part_mark_pack(uint64_t process, uint64_t size, inp_buffer *out) {
    size_t start = inp_block_begin(out);
    inp_buffer_append(out, part_lead, LEAD_SIZE);
    msgpack_packer packer = inp_packer_for(out);
    msgpack_pack_fix_uint64(&packer, process);
    msgpack_pack_fix_uint64(&packer, size);
    inp_block_end(out, start);
}

bool inp_part_mark_read(int fd, uint64_t end, inp_part_mark *mark) {
    char bytes[INP_BLOCK_HEAD_SIZE + PART_BODY_SIZE];
    const char *body = bytes + INP_BLOCK_HEAD_SIZE;
    inp_block_head head;
    if (end < sizeof bytes ||
        pread(fd, bytes, sizeof bytes, (off_t)(end - sizeof bytes)) != sizeof bytes ||
        !inp_block_head_parse((inprof_text){bytes, sizeof bytes}, &head) ||
        head.size != PART_BODY_SIZE || memcmp(body, part_lead, LEAD_SIZE) != 0 ||
        head.checksum != crc32(0, (const Bytef *)body, PART_BODY_SIZE))
        return false;
    uint64_t size = inp_unpack_fixed_uint64(body + LEAD_SIZE + FIELD_SIZE);
    *mark = (inp_part_mark){inp_unpack_fixed_uint64(body + LEAD_SIZE), end - sizeof bytes - size};
    return size <= end - sizeof bytes;
}
