/* For native frames, the handler only copies the registers and the stack. The drain thread unwinds
 * the copy. Context: writing, the handler of the thread that has the ring; reading, the drain
 * thread. */
#ifndef INP_CAPTURE_STACK_COPY_H
#define INP_CAPTURE_STACK_COPY_H

#include "inprof/runtime.h"
#include "os/capture/system.h"

#define INP_MOST_ENTRY_MARKERS 512
#define INP_MOST_COPIED_BYTES (256 * 1024)

/* The slot in the ticket of a sample whose copy found no room. */
#define INP_NO_COPY INT32_MAX

/* The `frames` of a last entry marker on the stack, if those after it have been dropped. */
#define INP_ALL_FRAMES UINT32_MAX

/* Ties a place in the interpreter's stack to one in the native stack. */
typedef struct inp_entry_marker {
    uintptr_t address;
    uint32_t frames;      /* of the interpreter's, from the leaf, that come before it */
    uint32_t is_function; /* or else it lies on the stack */
} inp_entry_marker;

/* The entry markers follow it, and then the stack's bytes. */
typedef struct inp_stack_copy {
    uintptr_t registers[INP_REGISTER_COUNT];
    uintptr_t start; /* the address of the first byte */
    uint64_t loads;  /* the loader's count of them, or 0 if that cannot be read */
    uint32_t size;
    uint32_t entry_marker_count;
    uint32_t thread_serial;
} inp_stack_copy;

/* One writer and one reader, in private memory: a stack holds secrets that no file should.
 *
 * A copy never wraps, and an empty ring starts again at its first byte, so that few pages are ever
 * touched. A sample's record gives its copy's position, and so publishes it. The reader frees a
 * copy, and all before it, by moving `tail`. */
typedef struct inp_copy_ring {
    _Alignas(64) _Atomic uint64_t tail;
    /* The reader's too: how high it has found frames on the stack of one thread. */
    _Atomic uint32_t measured_serial;
    _Atomic uintptr_t measured_end;

    _Alignas(64) uint64_t head; /* the rest is the writer's */
    uint64_t floor;             /* all before it is free, whatever `tail` says */
    size_t capacity;            /* a power of two */
    uint32_t number;            /* of its slot, from 1 */
    inp_entry_marker entry_markers[INP_MOST_ENTRY_MARKERS];
    char bytes[];
} inp_copy_ring;

/* Where the loader counts the files that it has loaded. NULL while that is not known. */
extern const volatile uint64_t *_Atomic inp_load_counter;

/* The code of the files that are loaded, in order. A reader may see it half changed. */
#define INP_MOST_FILES 2048
extern struct inp_file_code {
    _Atomic size_t count;
    _Atomic uintptr_t starts[INP_MOST_FILES], ends[INP_MOST_FILES];
} inp_file_code;

/* Writes a copy past `head`, and leaves it to the caller to move that to `*end`. False if there is
 * no room. */
bool inp_stack_copy_take(inp_copy_ring *ring, const inprof_capture *capture, uint64_t *position,
                         uint64_t *end);

static inline uint64_t inp_copy_ring_floor(const inp_copy_ring *ring) {
    uint64_t tail = ring->tail;
    return tail > ring->floor ? tail : ring->floor;
}

static inline inp_stack_copy *inp_stack_copy_at(inp_copy_ring *ring, uint64_t position) {
    return (inp_stack_copy *)(void *)(ring->bytes + (position & (ring->capacity - 1)));
}

static inline const inp_entry_marker *inp_stack_copy_entry_markers(const inp_stack_copy *copy) {
    return (const inp_entry_marker *)(copy + 1);
}

static inline const char *inp_stack_copy_bytes(const inp_stack_copy *copy) {
    return (const char *)(inp_stack_copy_entry_markers(copy) + copy->entry_marker_count);
}

static inline size_t inp_stack_copy_size(size_t entry_marker_count, size_t bytes) {
    return (sizeof(inp_stack_copy) + entry_marker_count * sizeof(inp_entry_marker) + bytes + 63) &
           ~(size_t)63;
}

#endif
