/* Text that is put together in memory of a fixed size. What does not fit is left out.
 * Context: the signal handler. */
#ifndef INP_PYTHON_CAPTURE_PHRASE_H
#define INP_PYTHON_CAPTURE_PHRASE_H

#include <stdbool.h>
#include <string.h>

#include "capture/text.h"

/* This is the text, in memory that it borrows. */
typedef struct inp_phrase {
    char *data;
    size_t size;
    size_t capacity;
} inp_phrase;

/* Appends bytes, which must not lie where they are copied to. */
static inline void inp_phrase_add_bytes(inp_phrase *phrase, const char *bytes, size_t size) {
    if (size > phrase->capacity - phrase->size) return;
    memcpy(phrase->data + phrase->size, bytes, size);
    phrase->size += size;
}

/* Appends a string literal. The handler needs no strlen for one. */
#define inp_phrase_add(phrase, text) inp_phrase_add_bytes(phrase, "" text, sizeof(text) - 1)

/* Returns whether the phrase begins with a string literal. */
#define inp_phrase_starts_with(phrase, text)                                                       \
    inp_phrase_starts_with_bytes(phrase, "" text, sizeof(text) - 1)

/* Returns whether the phrase equals a string literal. */
#define inp_phrase_is(phrase, text)                                                                \
    ((phrase).size == sizeof(text) - 1 && inp_phrase_starts_with(phrase, text))

/* Takes a string literal off the front, or else returns false. */
#define inp_phrase_skip(phrase, text) inp_phrase_skip_bytes(phrase, "" text, sizeof(text) - 1)

/* Appends a Python str. `text` may be any number, and it returns false unless that is a str that is
 * not empty. */
static inline bool inp_phrase_add_str(inp_phrase *phrase, uintptr_t text) {
    size_t room = phrase->capacity - phrase->size;
    size_t size = text ? inp_text_copy_guarded(text, phrase->data + phrase->size, room) : 0;
    phrase->size += size;
    return size > 0;
}

/* Returns the phrase without its first bytes. The two share their memory. */
static inline inp_phrase inp_phrase_from(inp_phrase phrase, size_t skipped) {
    return (inp_phrase){phrase.data + skipped, phrase.size - skipped, phrase.capacity - skipped};
}

/* Returns whether the phrase begins with those bytes. */
static inline bool inp_phrase_starts_with_bytes(inp_phrase phrase, const char *prefix,
                                                size_t size) {
    return phrase.size >= size && memcmp(phrase.data, prefix, size) == 0;
}

/* Takes those bytes off the front, or else returns false. */
static inline bool inp_phrase_skip_bytes(inp_phrase *phrase, const char *prefix, size_t size) {
    if (!inp_phrase_starts_with_bytes(*phrase, prefix, size)) return false;
    *phrase = inp_phrase_from(*phrase, size);
    return true;
}

/* Gives what follows the last dot, or else all of it. */
static inline inp_phrase inp_phrase_last_part(inp_phrase phrase) {
    size_t at = phrase.size;
    while (at > 0 && phrase.data[at - 1] != '.')
        at--;
    return inp_phrase_from(phrase, at);
}

#endif
