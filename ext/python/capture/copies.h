/* The walker reads its own thread's memory in place, and a blocked thread's from copies that cannot
 * fault. `from` is NULL for its own. Context: the signal handler; with copies, the drain thread.
 */
#ifndef INP_PYTHON_CAPTURE_COPIES_H
#define INP_PYTHON_CAPTURE_COPIES_H

#include <string.h>

#include "inprof/runtime.h"

/* Memory is copied in pieces of SIZE bytes, of which the last COUNT are kept. */
enum { INP_COPY_SIZE = 1024, INP_COPY_COUNT = 32 };

/* These are the copies that have been made for one blocked thread's sample. */
typedef struct inp_copies {
    inprof_capture *capture;
    bool has_failed; /* from then on, all reads give zeros */
    size_t reads;
    size_t next;
    uintptr_t addresses[INP_COPY_COUNT];
    char bytes[INP_COPY_COUNT][INP_COPY_SIZE];
} inp_copies;

/* Empties the copies, for a new sample. */
void inp_copies_begin(inp_copies *from, inprof_capture *capture);

/* Returns whether all that has been read so far is true. If not, all later reads give zeros. */
bool inp_copies_hold(inp_copies *from);

/* Returns a number of up to 8 bytes, at an address that is a multiple of its size. */
uint64_t inp_copies_read(inp_copies *from, uintptr_t address, size_t size);

/* Returns the word at an address that is known to be good. */
static inline uintptr_t inp_word_at(uintptr_t base, size_t offset) {
    uintptr_t word;
    memcpy(&word, (const char *)base + offset, sizeof word);
    return word;
}

/* Returns the 32-bit number at an address that is known to be good. */
static inline int32_t inp_int_at(uintptr_t base, size_t offset) {
    int32_t number;
    memcpy(&number, (const char *)base + offset, sizeof number);
    return number;
}

/* Returns the byte at an address that is known to be good. */
static inline uint8_t inp_byte_at(uintptr_t base, size_t offset) {
    return ((const uint8_t *)base)[offset];
}

/* Returns a word, from the copies if there are any. */
static inline uintptr_t inp_word_in(inp_copies *from, uintptr_t base, size_t offset) {
    return __builtin_expect(from != NULL, 0)
               ? inp_copies_read(from, base + offset, sizeof(uintptr_t))
               : inp_word_at(base, offset);
}

/* Returns a 32-bit number, from the copies if there are any. */
static inline int32_t inp_int_in(inp_copies *from, uintptr_t base, size_t offset) {
    return __builtin_expect(from != NULL, 0)
               ? (int32_t)inp_copies_read(from, base + offset, sizeof(int32_t))
               : inp_int_at(base, offset);
}

/* Returns a byte, from the copies if there are any. */
static inline uint8_t inp_byte_in(inp_copies *from, uintptr_t base, size_t offset) {
    return __builtin_expect(from != NULL, 0) ? (uint8_t)inp_copies_read(from, base + offset, 1)
                                             : inp_byte_at(base, offset);
}

#endif
