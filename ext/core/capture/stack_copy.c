#include "capture/stack_copy.h"

#include "capture/capture_state.h"
#include "capture/thread_table.h"

enum {
    RED_ZONE = 128, /* An epilogue's unwind rules may point so far below the stack pointer. */
    /* This many bytes are copied of a stack whose end is unknown, such as a fiber's. */
    BYTES_WITHOUT_END = 48 << 10
};

const volatile uint64_t *_Atomic inp_load_counter;

struct inp_file_code inp_file_code;

bool inprof_is_in_file(uintptr_t address) {
    for (size_t low = 0, high = inp_file_code.count; low < high;) {
        size_t middle = (low + high) / 2;
        uintptr_t start = inp_file_code.starts[middle];
        if (address >= start && address < inp_file_code.ends[middle])
            return start == inp_file_code.starts[middle];
        if (address < start)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static void add_entry_marker(inprof_capture *capture, uintptr_t address, size_t frames,
                             bool is_function) {
    if (!capture->entry_markers) return;
    if (capture->entry_marker_count < INP_MOST_ENTRY_MARKERS)
        capture->entry_markers[capture->entry_marker_count++] =
            (inp_entry_marker){address, (uint32_t)frames, is_function};
    else if (!is_function)
        capture->entry_markers[INP_MOST_ENTRY_MARKERS - 1].frames = INP_ALL_FRAMES;
}

bool inprof_capture_is_native(const inprof_capture *capture) {
    return capture->entry_markers != NULL;
}

void inprof_capture_entry(inprof_capture *capture, uintptr_t stack_address) {
    add_entry_marker(capture, stack_address, capture->depth, false);
}

void inprof_capture_callee(inprof_capture *capture, uintptr_t function) {
    add_entry_marker(capture, function, capture->depth, true);
}

/* Above a thread's first frame lie its thread-locals, or the environment. */
static size_t bytes_to_copy(const inp_copy_ring *ring, const inprof_capture *capture) {
    uintptr_t start = capture->stack.start, end = capture->stack.end;
    if (end == start) return BYTES_WITHOUT_END;
    uintptr_t measured = ring->measured_serial == capture->thread->serial ? ring->measured_end : 0;
    if (measured > start && measured < end) end = measured;
    return end - start < INP_MOST_COPIED_BYTES ? end - start : INP_MOST_COPIED_BYTES;
}

static bool claim(inp_copy_ring *ring, size_t size, uint64_t *position) {
    uint64_t mask = ring->capacity - 1, next_lap = (ring->head + mask) & ~mask;
    if (inp_copy_ring_floor(ring) == ring->head) ring->floor = ring->head = next_lap;
    *position = ring->head + size > next_lap ? next_lap : ring->head;
    return *position + size - inp_copy_ring_floor(ring) <= ring->capacity;
}

/* The frames of a sanitized program have poisoned gaps, which memcpy would object to. */
static void copy_stack(char *to, uintptr_t from, size_t size) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    inp_read_own_pages(to, from, size);
#else
    memcpy(to, (const void *)from, size);
#endif
}

bool inp_stack_copy_take(inp_copy_ring *ring, const inprof_capture *capture, uint64_t *position,
                         uint64_t *end) {
    size_t size = bytes_to_copy(ring, capture) + RED_ZONE;
    if (!claim(ring, inp_stack_copy_size(capture->entry_marker_count, size), position))
        return false;
    const volatile uint64_t *loads = inp_load_counter;
    inp_stack_copy *copy = inp_stack_copy_at(ring, *position);
    inp_context_registers(capture->context, copy->registers);
    copy->start = capture->stack.start - RED_ZONE;
    copy->loads = loads ? *loads : 0;
    copy->entry_marker_count = capture->entry_marker_count;
    copy->thread_serial = capture->thread->serial;
    memcpy(copy + 1, capture->entry_markers,
           capture->entry_marker_count * sizeof(inp_entry_marker));

    /* With an alternate signal stack, nothing need be mapped below the stack pointer's own page. */
    size_t on_page = capture->stack.start % INP_SMALLEST_PAGE;
    if (on_page < RED_ZONE) {
        copy->start += RED_ZONE - on_page;
        size -= RED_ZONE - on_page;
    }
    char *bytes = (char *)inp_stack_copy_bytes(copy);
    if (capture->stack.end == capture->stack.start)
        size = inp_read_own_pages(bytes, copy->start, size);
    else
        copy_stack(bytes, copy->start, size);
    copy->size = (uint32_t)size;
    *end = *position + inp_stack_copy_size(copy->entry_marker_count, size);
    return true;
}
