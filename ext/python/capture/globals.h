/* Reads the few globals from which a frame gets its name. Another thread may be changing them, and
 * the dict may be any number, so no read can fault. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_GLOBALS_H
#define INP_PYTHON_CAPTURE_GLOBALS_H

#include "capture/interpreter.h"

/* This has the value of each global, or 0. No value is known to be alive. */
typedef struct inp_globals {
    uintptr_t values[INP_GLOBAL_COUNT];
    uintptr_t keys; /* the table that they were read from */
    uintptr_t entries;
    uint32_t entry_size;
    uint32_t entry_count;
} inp_globals;

/* The functions here need this much memory to work in. */
enum { INP_GLOBALS_ROOM = 768 };

/* Reads the globals of a dict. It returns false if the dict is being moved just now. */
bool inp_globals_read(uintptr_t dict, inp_globals *globals, char *room);

/* Globals that were unpickled or built in C have a `__name__` that is not the interned key. This
 * looks for that among the first few, by its text, and gives its value or 0. */
uintptr_t inp_globals_name_by_text(const inp_globals *globals, char *room);

/* Returns whether the dict still has the table that was read, so that its values were true. */
bool inp_globals_hold(uintptr_t dict, const inp_globals *globals);

/* Returns the word at that offset from `base`, or 0 if it cannot be read. */
static inline uintptr_t inp_word_guarded(uintptr_t base, size_t offset) {
    uintptr_t word;
    return base && inprof_guarded_read(&word, base + offset, sizeof word) ? word : 0;
}

#endif
