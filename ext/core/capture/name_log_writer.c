#include "capture/name_log_writer.h"

#include "os/capture/system.h"

enum { UNIT = sizeof(inp_name_entry), MOST_ATTEMPTS = 64 };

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
        uint64_t end = name + inp_name_entry_size(&entry);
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

void inp_name_log_mark_provisional(inp_name_log *log, inprof_name name) {
    atomic_compare_exchange_strong(inp_name_log_successor(log, name), &(uint32_t){0},
                                   INP_NAME_PROVISIONAL);
}

bool inp_name_log_settle(inp_name_log *log, inprof_name provisional, inprof_text text,
                         inprof_text detail, uint32_t line) {
    log->state->writers++;
    inprof_name final =
        provisional >= log->state->floor ? claim_and_fill(log, text, detail, line) : 0;
    bool settled =
        final && provisional >= log->state->floor &&
        atomic_compare_exchange_strong(inp_name_log_successor(log, provisional),
                                       &(uint32_t){INP_NAME_PROVISIONAL}, inp_name_ref_of(final));
    if (settled)
        inp_mirror_bytes(log->mirror, inp_name_log_successor(log, provisional), sizeof(uint32_t));
    log->state->writers--;
    return settled;
}

void inp_name_log_release(inp_name_log *log, uint64_t head) {
    if (log->state->writers == 0) log->state->settled = head;
    uint64_t floor = head - log->buffer.capacity / 2;
    if (floor > log->state->settled) floor = log->state->settled;
    if (floor > log->state->floor) log->state->floor = floor;
}
