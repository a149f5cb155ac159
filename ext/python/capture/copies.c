#include "capture/copies.h"

/* A walk that is torn is wasted, and may go round in a circle. */
enum { READS_BETWEEN_CHECKS = 256 };

void inp_copies_begin(inp_copies *from, inprof_capture *capture) {
    memset(from, 0, offsetof(inp_copies, bytes));
    from->capture = capture;
}

bool inp_copies_hold(inp_copies *from) {
    from->has_failed = from->has_failed || !inprof_capture_is_still(from->capture);
    return !from->has_failed;
}

static const char *copy_of(inp_copies *from, uintptr_t start) {
    for (size_t age = 0; age < INP_COPY_COUNT; age++) {
        size_t slot = (from->next - 1 - age) % INP_COPY_COUNT;
        if (from->addresses[slot] == start) return from->bytes[slot];
    }
    size_t slot = from->next++ % INP_COPY_COUNT;
    from->addresses[slot] = start;
    return inprof_guarded_read(from->bytes[slot], start, INP_COPY_SIZE) ? from->bytes[slot] : NULL;
}

uint64_t inp_copies_read(inp_copies *from, uintptr_t address, size_t size) {
    size_t offset = address % INP_COPY_SIZE;
    if (++from->reads % READS_BETWEEN_CHECKS == 0) inp_copies_hold(from);
    const char *copy = from->has_failed || address < INP_COPY_SIZE || address % size != 0
                           ? NULL
                           : copy_of(from, address - offset);
    uint64_t value = 0;
    if (copy)
        memcpy(&value, copy + offset, size);
    else
        from->has_failed = true;
    return value;
}
