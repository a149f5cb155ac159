/* The walker reads its own thread's memory in place, and a blocked thread's from copies that cannot
 * fault. `from` is NULL for the first. Context: the signal handler; with copies, the drain thread.
 */
#ifndef INP_PYTHON_CAPTURE_COPIES_H
#define INP_PYTHON_CAPTURE_COPIES_H

#include <string.h>

#include "inprof/runtime.h"

enum { INP_COPY_SIZE = 1024, INP_COPY_COUNT = 32 };

typedef struct inp_duplicates {
    inprof_capture *capture;
    bool has_failed; /* from then on, all reads give zeros */
    size_t reads;
    size_t next;
    uintptr_t addresses[INP_COPY_COUNT];
    char bytes[INP_COPY_COUNT][INP_COPY_SIZE];
} inp_duplicates;

void inp_duplicates_begin(inp_duplicates *from, inprof_capture *capture);

/* Whether all that has been read so far is true. If not, it fails. */
bool inp_duplicates_hold(inp_duplicates *from);

/* Of up to 8 bytes, at an address that is a multiple of their number. */
uint64_t inp_duplicates_read(inp_duplicates *from, uintptr_t address, size_t size);

/* Plain reads, for addresses that are known to be good. */
static inline uintptr_t inp_word_at(uintptr_t base, size_t offset) {
    uintptr_t word;
    memcpy(&word, (const char *)base + offset, sizeof word);
    return word;
}

static inline int32_t inp_int_at(uintptr_t base, size_t offset) {
    int32_t number;
    memcpy(&number, (const char *)base + offset, sizeof number);
    return number;
}

static inline uint8_t inp_byte_at(uintptr_t base, size_t offset) {
    return ((const uint8_t *)base)[offset];
}

static inline uintptr_t inp_word_in(inp_duplicates *from, uintptr_t base, size_t offset) {
    return __builtin_expect(from != NULL, 0)
               ? inp_duplicates_read(from, base + offset, sizeof(uintptr_t))
               : inp_word_at(base, offset);
}

static inline int32_t inp_int_in(inp_duplicates *from, uintptr_t base, size_t offset) {
    return __builtin_expect(from != NULL, 0)
               ? (int32_t)inp_duplicates_read(from, base + offset, sizeof(int32_t))
               : inp_int_at(base, offset);
}

static inline uint8_t inp_byte_in(inp_duplicates *from, uintptr_t base, size_t offset) {
    return __builtin_expect(from != NULL, 0) ? (uint8_t)inp_duplicates_read(from, base + offset, 1)
                                             : inp_byte_at(base, offset);
}

#endif
