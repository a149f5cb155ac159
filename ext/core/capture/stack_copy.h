/* For native frames, the signal handler only copies the registers and the stack, into a ring. The
 * drain thread unwinds the copy.
 * Context: the signal handler of the thread that has the ring writes, and the drain thread
 * reads. */
#ifndef INP_CAPTURE_STACK_COPY_H
#define INP_CAPTURE_STACK_COPY_H

#include "inprof/runtime.h"
#include "os/capture/system.h"

/* A sample keeps at most this many entry markers. */
#define INP_MOST_ENTRY_MARKERS 512

/* A sample copies at most so much of the stack. */
#define INP_MOST_COPIED_BYTES (256 * 1024)

/* A sample's last frame names its copy, by ring and position. It has this for the ring if the copy
 * found no room. */
#define INP_NO_COPY INT32_MAX

/* The last entry marker on the stack has this for its `frames` if later ones were dropped. */
#define INP_ALL_FRAMES UINT32_MAX

/* An entry marker ties a place in the interpreter's stack to one in the native stack. */
typedef struct inp_entry_marker {
    uintptr_t address;
    uint32_t frames;      /* This counts the interpreter's frames between the leaf and it. */
    uint32_t is_function; /* The address is that of a function, and not one on the stack. */
} inp_entry_marker;

/* This is the head of one copy. The entry markers follow it, and then the stack's bytes. */
typedef struct inp_stack_copy {
    uintptr_t registers[INP_REGISTER_COUNT];
    uintptr_t start; /* The first byte came from this address. */
    uint64_t loads;  /* The loader had loaded this many files, or 0 if that is unknown. */
    uint32_t size;   /* This is the number of bytes copied from the stack. */
    uint32_t entry_marker_count;
    uint32_t thread_serial;
} inp_stack_copy;

/* This ring has one writer and one reader. It is in private memory, since a stack holds secrets
 * that no file should.
 *
 * A copy never wraps, and an empty ring starts again at its first byte, so that few pages are ever
 * touched. A sample's record gives its copy's position, and so publishes it. The reader frees a
 * copy, and all before it, by moving `tail`. */
typedef struct inp_copy_ring {
    _Alignas(64) _Atomic uint64_t tail; /* The reader has freed all before this position. */
    _Atomic uint32_t measured_serial;   /* The reader has measured the stack of this thread. */
    _Atomic uintptr_t measured_end;     /* The reader found no frame above this address there. */

    _Alignas(64) uint64_t head; /* The next copy goes here. This and the rest are the writer's. */
    uint64_t floor;             /* All before this position is free, whatever `tail` says. */
    size_t capacity;            /* This is a power of two. */
    uint32_t number;            /* This is the number of the ring's slot, from 1. */
    /* The sample under way gathers its markers here. */
    inp_entry_marker entry_markers[INP_MOST_ENTRY_MARKERS];
    char bytes[];
} inp_copy_ring;

/* This points at the loader's count of the files that it has loaded, or is NULL while that is not
 * known. */
extern const volatile uint64_t *_Atomic inp_load_counter;

/* inp_file_code has room for this many files. */
#define INP_MOST_FILES 2048

/* This lists the code of the loaded files, by address. A reader may see it half changed. */
extern struct inp_file_code {
    _Atomic size_t count;
    _Atomic uintptr_t starts[INP_MOST_FILES], ends[INP_MOST_FILES];
} inp_file_code;

/* Writes a copy past `head`, and leaves it to the caller to move that to `*end`. It returns false
 * if there is no room. */
bool inp_stack_copy_take(inp_copy_ring *ring, const inprof_capture *capture, uint64_t *position,
                         uint64_t *end);

/* Returns the position before which all is free. */
static inline uint64_t inp_copy_ring_floor(const inp_copy_ring *ring) {
    uint64_t tail = ring->tail;
    return tail > ring->floor ? tail : ring->floor;
}

/* Returns the copy at that position. */
static inline inp_stack_copy *inp_stack_copy_at(inp_copy_ring *ring, uint64_t position) {
    return (inp_stack_copy *)(void *)(ring->bytes + (position & (ring->capacity - 1)));
}

/* Returns the copy's entry markers. */
static inline const inp_entry_marker *inp_stack_copy_entry_markers(const inp_stack_copy *copy) {
    return (const inp_entry_marker *)(copy + 1);
}

/* Returns the copy's bytes of the stack. */
static inline const char *inp_stack_copy_bytes(const inp_stack_copy *copy) {
    return (const char *)(inp_stack_copy_entry_markers(copy) + copy->entry_marker_count);
}

/* Returns the room that a copy takes in the ring. */
static inline size_t inp_stack_copy_size(size_t entry_marker_count, size_t bytes) {
    return (sizeof(inp_stack_copy) + entry_marker_count * sizeof(inp_entry_marker) + bytes + 63) &
           ~(size_t)63;
}

#endif
