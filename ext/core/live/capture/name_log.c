#include "live/capture/name_log.h"

#include "os/capture/system.h"

enum { UNIT = sizeof(inp_name_entry), MOST_ATTEMPTS = 64 };

static uint64_t entry_size(const inp_name_entry *entry) {
    uint64_t size = (uint64_t)UNIT + entry->text_size + entry->detail_size;
    return (size + UNIT - 1) / UNIT * UNIT;
}

void inp_name_log_reset(inp_name_log *log) {
    /* No log grows by four bytes a nanosecond. */
    uint64_t start = inp_monotonic_time() * 4 / UNIT * UNIT + log->buffer.capacity;
    log->state->head = log->state->floor = log->state->settled = start;
    log->state->writers = 0;
}

inprof_name inp_name_log_oldest_fresh(const inp_name_log *log) {
    uint64_t floor = log->state->floor;
    uint64_t recent = log->state->head - log->buffer.capacity / 8 * 3;
    return recent > floor ? recent : floor;
}

bool inp_name_log_is_filling(const inp_name_log *log) {
    uint64_t floor = log->state->floor;
    return log->state->head - floor > log->buffer.capacity / 8 * 5;
}

static inprof_name claim_and_fill(inp_name_log *log, inprof_text text, inprof_text detail,
                                  uint32_t line) {
    inp_name_entry entry = {(uint32_t)text.size, (uint32_t)detail.size, line, 0};
    uint64_t name = log->state->head;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        uint64_t end = name + entry_size(&entry);
        if (end > log->state->floor + log->buffer.capacity) break;
        if (!atomic_compare_exchange_strong(&log->state->head, &name, end)) continue;
        uint64_t at = inp_ring_buffer_write(log->buffer, name, &entry, sizeof entry);
        at = inp_ring_buffer_write(log->buffer, at, text.data, text.size);
        inp_ring_buffer_write(log->buffer, at, detail.data, detail.size);
        inp_name_log_mirror(log, name, end);
        return name;
    }
    return 0;
}

inprof_name inp_name_log_add(inp_name_log *log, inprof_text text, inprof_text detail,
                             uint32_t line) {
    log->state->writers++;
    inprof_name name = claim_and_fill(log, text, detail, line);
    log->state->writers--;
    return name;
}

/* The one word of an entry that changes. An entry never wraps round. */
static _Atomic uint32_t *successor_of(const inp_name_log *log, uint64_t position) {
    char *entry = log->buffer.bytes + inp_ring_buffer_offset(log->buffer, position);
    return (_Atomic uint32_t *)(void *)(entry + offsetof(inp_name_entry, successor));
}

void inp_name_log_mark_provisional(inp_name_log *log, inprof_name name) {
    atomic_compare_exchange_strong(successor_of(log, name), &(uint32_t){0}, INP_NAME_PROVISIONAL);
}

bool inp_name_log_settle(inp_name_log *log, inprof_name provisional, inprof_text text,
                         inprof_text detail, uint32_t line) {
    log->state->writers++;
    inprof_name final =
        provisional >= log->state->floor ? claim_and_fill(log, text, detail, line) : 0;
    bool settled =
        final && provisional >= log->state->floor &&
        atomic_compare_exchange_strong(successor_of(log, provisional),
                                       &(uint32_t){INP_NAME_PROVISIONAL}, inp_name_ref_of(final));
    if (settled) inp_mirror_bytes(log->mirror, successor_of(log, provisional), sizeof(uint32_t));
    log->state->writers--;
    return settled;
}

bool inp_name_log_find(const inp_name_log *log, inp_name_ref ref, inp_name_entry *entry,
                       uint64_t *text_at) {
    uint64_t floor = log->state->floor;
    uint64_t used = log->state->head - floor;
    uint64_t offset = (uint64_t)((ref - (uint32_t)(floor / UNIT)) & INP_NAME_REF_BITS) * UNIT;
    /* A damaged file may have any floor, and AArch64 faults on an atomic that is out of line. */
    if (used > log->buffer.capacity || offset >= used || floor % UNIT != 0) return false;
    inp_ring_buffer_read(log->buffer, floor + offset, entry, offsetof(inp_name_entry, successor));
    entry->successor = *successor_of(log, floor + offset);
    *text_at = floor + offset + UNIT;
    return entry_size(entry) <= used - offset;
}

void inp_name_log_release(inp_name_log *log, uint64_t head) {
    if (log->state->writers == 0) log->state->settled = head;
    uint64_t floor = head - log->buffer.capacity / 2;
    if (floor > log->state->settled) floor = log->state->settled;
    if (floor > log->state->floor) log->state->floor = floor;
}
