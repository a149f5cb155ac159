#include "recording/archive.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "recording/block_format.h"
#include "recording/block_reader.h"
#include "recording/block_writer.h"
#include "recording/file_names.h"
#include "recording/msgpack/pack.h"
#include "recording/msgpack/unpack.h"

/* An entry's body is {"time": 0, "segment": [...]}, whose integers all take 9 bytes. A reader that
 * knows no archives takes it for a block that adds nothing to the chunk before it. */
static const char lead[] = "\x82\xa4time\x00\xa7segment\x98";
enum { FIELDS = 8, FIELD_SIZE = 9, LEAD_SIZE = sizeof lead - 1 };
enum { BODY_SIZE = LEAD_SIZE + FIELDS * FIELD_SIZE, ENTRY_SIZE = INP_BLOCK_HEAD_SIZE + BODY_SIZE };

_Static_assert(offsetof(inp_archive_entry, offset) == FIELDS * sizeof(uint64_t),
               "the fields that are stored come first");

void inp_archive_pack_entry(const inp_archive_entry *entry, inp_buffer *out) {
    uint64_t fields[FIELDS];
    memcpy(fields, entry, sizeof fields);
    size_t start = inp_block_begin(out);
    inp_buffer_append(out, lead, LEAD_SIZE);
    msgpack_packer packer = inp_packer_for(out);
    for (size_t i = 0; i < FIELDS; i++)
        msgpack_pack_fix_uint64(&packer, fields[i]);
    inp_block_end(out, start);
}

bool inp_archive_was_truncated(const inp_archive_scan *scan, int at, const char *directory) {
    const inp_archive_entry *cut = &scan->cut;
    if (!cut->id) return false;
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s%" PRIu64 "-%016" PRIx64, directory, cut->pid, cut->id);
    /* The segment's own file goes only after the archive has grown, so it is looked for first. */
    struct stat file;
    return fstatat(at, inp_segment_path_of(stem, (uint32_t)cut->number).text, &file, 0) != 0 &&
           fstat(scan->fd, &file) == 0 && (uint64_t)file.st_size == scan->size;
}

/* Returns as many bytes as an entry's block has, and reads the head among them. Returns NULL at the
 * end and at damage. */
static const char *peek(inp_archive_scan *scan, inp_block_head *head) {
    if (scan->offset + ENTRY_SIZE > scan->size) return NULL;
    if (scan->offset + ENTRY_SIZE > scan->window_offset + scan->window_size) {
        ssize_t got = pread(scan->fd, scan->window, sizeof scan->window, (off_t)scan->offset);
        scan->is_damaged = got < 0;
        if (got < ENTRY_SIZE) return NULL;
        scan->window_offset = scan->offset;
        scan->window_size = (size_t)got;
    }
    const char *bytes = scan->window + (scan->offset - scan->window_offset);
    scan->is_damaged = !inp_block_head_parse((inprof_text){bytes, ENTRY_SIZE}, head);
    return scan->is_damaged ? NULL : bytes;
}

bool inp_archive_next(inp_archive_scan *scan, inp_archive_entry *entry) {
    inp_block_head head;
    const char *bytes = peek(scan, &head);
    if (bytes && scan->offset == 0) {
        uint64_t opening = INP_BLOCK_HEAD_SIZE + (uint64_t)head.size;
        if (opening > scan->size) {
            scan->is_damaged = memmem(bytes + 1, scan->window_size - 1, INP_BLOCK_MAGIC,
                                      INP_BLOCK_MAGIC_SIZE) != NULL;
            return false;
        }
        scan->offset = opening;
        bytes = peek(scan, &head);
    }
    if (!bytes) return false;
    const char *body = bytes + INP_BLOCK_HEAD_SIZE;
    scan->is_damaged = head.size != BODY_SIZE || memcmp(body, lead, LEAD_SIZE) != 0 ||
                       head.checksum != crc32(0, (const Bytef *)body, BODY_SIZE);
    if (scan->is_damaged) return false;
    uint64_t fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = inp_unpack_fixed_uint64(body + LEAD_SIZE + i * FIELD_SIZE);
    memcpy(entry, fields, sizeof fields);
    entry->offset = scan->offset + ENTRY_SIZE;
    if (entry->size > scan->size - entry->offset) {
        scan->cut = *entry;
        return false;
    }
    scan->offset = entry->offset + entry->size;
    return true;
}
