/* Reading code objects: their sizes, and the cache of all that is known of them.
 * Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_CODE_H
#define INP_PYTHON_CAPTURE_CODE_H

#include "capture/interpreter.h"
#include "inprof/name_cache.h"

/* This says whose lines a function's frames are given. */
typedef enum inp_code_kind {
    INP_CODE_PLAIN,
    INP_CODE_OF_JINJA,
    INP_CODE_OF_JINJA_CHILD, /* the top level of a template that extends another */
    INP_CODE_WITHOUT_LINES
} inp_code_kind;

/* The cache keeps a kind in these bits of a frame's size, which are otherwise zero. */
enum { INP_CODE_KIND_BITS = 7 };

/* This is all that the walker knows of a code object. */
typedef struct inp_code_facts {
    inprof_name name;
    uint32_t length;       /* of the bytecode, in code units */
    uint32_t frame_size;   /* in bytes */
    int32_t first_started; /* the code unit before which a frame is still being set up */
    inp_code_kind kind;
} inp_code_facts;

/* A frame's references to objects may have these bits set. */
enum { INP_TAG_BITS = 3 };

/* Returns a frame's code object. `frame` may be a copy of the frame's head. */
static inline uintptr_t inp_code_of(inp_copies *from, uintptr_t frame) {
    return inp_word_in(from, frame, inp_python.layout.frame_code) & ~(uintptr_t)INP_TAG_BITS;
}

/* This variant, which is no address, has the key of the code's index of lines. */
enum { INP_VARIANT_INDEX = 2 };

/* A variant that is a hash of a module's name has these bits set, which no address has. */
enum { INP_MODULE_BITS = 0xf };

/* Returns the variant for a name that was given to a frame's function, and holds for it alone,
 * since others may share its code. The tag bits keep it from being a dict's address or
 * INP_VARIANT_INDEX. */
static inline uintptr_t inp_variant_of_function(inp_copies *from, uintptr_t frame) {
    return inp_word_in(from, frame, inp_python.layout.frame_function) | INP_TAG_BITS;
}

/* This cache has the facts of code objects. A name includes the module, so the globals are its
 * variant. An entry goes when its code dies. */
extern inprof_name_cache inp_code_cache;

/* This cache is for blocked threads. Their reader learns only afterwards whether code was alive, so
 * no handler may see what it has added. */
extern inprof_name_cache inp_blocked_code_cache;

/* Returns the cache that suits that way of reading. */
static inline inprof_name_cache *inp_code_cache_for(const inp_copies *from) {
    return from ? &inp_blocked_code_cache : &inp_code_cache;
}

/* Gives the facts of code under those globals, or returns false. */
static inline bool inp_code_cache_find(const inp_copies *from, uintptr_t code, uintptr_t globals,
                                       inp_code_facts *facts) {
    inprof_cached found;
    if (!inprof_cache_find(inp_code_cache_for(from), code, globals, &found)) return false;
    *facts =
        (inp_code_facts){found.name, found.facts[0], found.facts[1] & ~(uint32_t)INP_CODE_KIND_BITS,
                         (int32_t)found.facts[2], found.facts[1] & INP_CODE_KIND_BITS};
    return true;
}

/* Returns whether the code has a name that is kept by its module's text. */
static inline bool inp_code_cache_is_by_module(const inp_copies *from, uintptr_t code) {
    const inprof_cache_entry *set = inprof_cache_set(inp_code_cache_for(from), code);
    for (const inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++)
        if (entry->function == code && (entry->variant & INP_MODULE_BITS) == INP_MODULE_BITS)
            return true;
    return false;
}

/* Gives any one name that the code has, or returns false. */
static inline bool inp_code_cache_find_name(const inp_copies *from, uintptr_t code,
                                            inprof_name *name) {
    const inprof_cache_entry *set = inprof_cache_set(inp_code_cache_for(from), code);
    inp_code_facts facts;
    for (const inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++) {
        uintptr_t variant = entry->variant;
        if (variant == INP_VARIANT_INDEX || !inp_code_cache_find(from, code, variant, &facts))
            continue;
        *name = facts.name;
        return true;
    }
    return false;
}

/* Keeps the facts of code under those globals. */
static inline void inp_code_cache_add(inp_copies *from, uintptr_t code, uintptr_t globals,
                                      const inp_code_facts *facts) {
    inprof_cached value = {
        facts->name,
        {facts->length, facts->frame_size | facts->kind, (uint32_t)facts->first_started}};
    inprof_cache_add(inp_code_cache_for(from), code, globals, &value);
    if (from && !inp_copies_hold(from)) inprof_cache_forget(&inp_blocked_code_cache, code);
}

/* Fills in all the facts but the name. `code` may be any number, and it returns false unless that
 * is a living code object. */
bool inp_code_measure(uintptr_t code, inp_code_facts *facts);

#endif
