#include "live/capture/name_log.h"

enum { UNIT = sizeof(inp_name_entry) };

bool inp_name_log_find(const inp_name_log *log, inp_name_ref ref, inp_name_entry *entry,
                       uint64_t *text_at) {
    uint64_t floor = log->state->floor;
    uint64_t used = log->state->head - floor;
    uint64_t offset = (uint64_t)((ref - (uint32_t)(floor / UNIT)) & INP_NAME_REF_BITS) * UNIT;
    /* A damaged file may have any floor, and AArch64 faults on an atomic that is out of line. */
    if (used > log->buffer.capacity || offset >= used || floor % UNIT != 0) return false;
    inp_ring_buffer_read(log->buffer, floor + offset, entry, offsetof(inp_name_entry, successor));
    entry->successor = *inp_name_log_successor(log, floor + offset);
    *text_at = floor + offset + UNIT;
    return inp_name_entry_size(entry) <= used - offset;
}
