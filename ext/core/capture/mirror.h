/* Keeps the live file equal to the memory that holds the rings and the name log.
 *
 * Anyone who may write to a file can truncate it, and a store to its mapping then raises SIGBUS. No
 * handler can be relied on to catch that, since the host may replace it or block the signal. So no
 * instruction of ours touches the mapping: the kernel copies to it, and gives an error instead.
 * Context: any, a signal handler included. Each call keeps errno, and takes NULL for `mirror`. */
#ifndef INP_CAPTURE_MIRROR_H
#define INP_CAPTURE_MIRROR_H

#include <stdatomic.h>
#include <sys/uio.h>

#include "live/capture/ring.h"

/* This pairs the memory with the mapping of the live file. */
typedef struct inp_mirror {
    const char *memory;
    char *mapping;     /* This has the memory's size. One file may take another's place here. */
    atomic_bool is_on; /* A copy that fails clears this, so that the file has no holes. */
} inp_mirror;

/* Tells whether the file still follows the memory. */
static inline bool inp_mirror_is_on(const inp_mirror *mirror) {
    return mirror && mirror->is_on;
}

/* Returns a part of the memory, in the form that the kernel takes. */
static inline struct iovec inp_mirror_part(const volatile void *bytes, size_t size) {
    return (struct iovec){(void *)(uintptr_t)bytes, size};
}

/* Copies two parts of the memory, in that order. All else is inline, since the handler may have
 * little stack. */
void inp_mirror_copy(inp_mirror *mirror, struct iovec first, struct iovec second);

/* Copies bytes that have one writer. */
static inline void inp_mirror_bytes(inp_mirror *mirror, const void *bytes, size_t size) {
    inp_mirror_copy(mirror, inp_mirror_part(bytes, size), inp_mirror_part(bytes, 0));
}

/* This is one word, given twice, or two that adjoin. They only grow, and other threads may raise
 * and copy them at any time. */
typedef struct inp_words {
    const _Atomic uint64_t *first, *last;
} inp_words;

/* Copies bytes that have one writer, and after them the words that publish them. */
static inline void inp_mirror_with_words(inp_mirror *mirror, struct iovec bytes, inp_words words) {
    enum { MOST_ATTEMPTS = 8 };
    size_t size = (words.first == words.last ? 1 : 2) * sizeof *words.first;
    /* A copy of older words may have overwritten another thread's copy of newer ones. */
    for (int attempt = 0; attempt < MOST_ATTEMPTS && inp_mirror_is_on(mirror); attempt++) {
        uint64_t sum = *words.first + *words.last;
        inp_mirror_copy(mirror, bytes, inp_mirror_part(words.first, size));
        if (*words.first + *words.last == sum) return;
    }
}

/* Copies words that publish no bytes. */
static inline void inp_mirror_words(inp_mirror *mirror, inp_words words) {
    inp_mirror_with_words(mirror, inp_mirror_part(words.first, 0), words);
}

/* Copies a ring buffer's bytes between two positions, and then the words. */
static inline void inp_mirror_ring_buffer(inp_mirror *mirror, inp_ring_buffer buffer, uint64_t from,
                                          uint64_t to, inp_words words) {
    size_t offset = inp_ring_buffer_offset(buffer, from), size = to - from;
    size_t first = size < buffer.capacity - offset ? size : buffer.capacity - offset;
    if (size > first) inp_mirror_bytes(mirror, buffer.bytes, size - first);
    inp_mirror_with_words(mirror, inp_mirror_part(buffer.bytes + offset, first), words);
}

/* Copies the ring's records from position `from` on to the live file. */
static inline void inp_ring_mirror(const inp_ring *ring, inp_mirror *mirror, uint64_t from) {
    const _Atomic uint64_t *head = &ring->state->head;
    inp_mirror_ring_buffer(mirror, ring->buffer, from, *head, (inp_words){head, head});
}

#endif
