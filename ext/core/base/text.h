/* Borrowed text, and the repair of UTF-8. Context: any; nothing here allocates. */
#ifndef INP_BASE_TEXT_H
#define INP_BASE_TEXT_H

#include <string.h>

#include "inprof/common.h"

/* Returns the text of a C string, or empty text for NULL. */
static inline inprof_text inp_text_of(const char *string) {
    return (inprof_text){string, string ? strlen(string) : 0};
}

/* Returns whether both have the same bytes. */
static inline bool inp_text_equal(inprof_text a, inprof_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Returns whether the text equals the C string. */
static inline bool inp_text_is(inprof_text text, const char *string) {
    return inp_text_equal(text, inp_text_of(string));
}

/* Compares by bytes, whatever the locale, and returns what memcmp would. */
static inline int inp_text_compare(inprof_text a, inprof_text b) {
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Returns whether every byte is ASCII. */
static inline bool inp_text_is_ascii(inprof_text text) {
    unsigned bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= (unsigned char)text.data[i];
    return bits < 0x80;
}

/* Returns what follows the first `skipped` bytes. */
static inline inprof_text inp_text_from(inprof_text text, size_t skipped) {
    return (inprof_text){text.data + skipped, text.size - skipped};
}

/* Returns what lies between two pointers, without the spaces at its ends. */
inprof_text inp_text_trimmed(const char *start, const char *end);

/* A new fingerprint begins as this. */
#define INP_FINGERPRINT_SEED UINT64_C(0xcbf29ce484222325)

/* Returns `hash` with the text added, by FNV-1a. Files hold the result, so it must not change. */
uint64_t inp_text_fingerprint(uint64_t hash, inprof_text text);

/* Compares file names as strcmp does, except that "a.2" comes before "a.10". */
int inp_compare_names(const char *a, const char *b);

/* Returns whether the text begins with `prefix`. */
bool inp_text_starts_with(inprof_text text, const char *prefix);

/* Returns whether the text ends with `suffix`. */
bool inp_text_ends_with(inprof_text text, const char *suffix);

/* Decodes the character at `*at`, and moves past it. A byte that is not UTF-8 gives U+FFFD. */
uint32_t inp_text_next(inprof_text text, size_t *at);

/* Parses a number. Returns false unless the text is decimal digits alone. */
bool inp_parse_count(const char *text, uint32_t *count);

/* Parses seconds, or a number with ms, s, m, h or d. The point is "." in every locale. */
bool inp_parse_duration(const char *text, uint64_t *nanoseconds);

/* Returns whether the text is valid UTF-8. */
bool inp_text_is_valid(inprof_text text);

/* Copies `text` with U+FFFD for each byte that is not UTF-8, which can triple its size. Stops at a
 * character boundary when `capacity` runs out, and then sets `*cut`. Returns the size written. */
size_t inp_text_repair(inprof_text text, char *out, size_t capacity, bool *cut);

/* Returns whether a terminal would act on the character, or it breaks the line or reverses it. */
bool inp_is_control(uint32_t code);

/* Overwrites each byte of an inp_is_control character with '?'. */
void inp_text_mask_controls(char *text, size_t size);

#endif
