/* Reading code objects: their sizes, and the cache of all that is known of them.
 * Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_CODE_H
#define INP_PYTHON_CAPTURE_CODE_H

#include "capture/interpreter.h"
#include "inprof/name_cache.h"

/* Says whose lines a function's frames are given. It fits below the bits of a frame's size. */
typedef enum inp_code_kind {
    INP_CODE_PLAIN,
    INP_CODE_OF_JINJA,
    INP_CODE_OF_JINJA_CHILD, /* the top level of a template that extends another */
    INP_CODE_WITHOUT_LINES
} inp_code_kind;
enum { INP_CODE_KIND_BITS = 7 };

typedef struct inp_code_facts {
    inprof_name name;
    uint32_t length;       /* of the bytecode, in code units */
    uint32_t frame_size;   /* in bytes */
    int32_t first_started; /* the code unit before which a frame is still being set up */
    inp_code_kind kind;
} inp_code_facts;

/* A frame's references to objects may have these bits set. */
enum { INP_TAG_BITS = 3 };

/* `frame` may be a copy of the frame's head. */
static inline uintptr_t inp_code_of(inp_duplicates *from, uintptr_t frame) {
    return inp_word_in(from, frame, inp_python.layout.frame_code) & ~(uintptr_t)INP_TAG_BITS;
}

/* This variant, which is no address, has the key of the code's index of lines. */
enum { INP_VARIANT_INDEX = 2 };

/* A variant that is a hash of a module's name has these bits set, which no address has. */
enum { INP_MODULE_BITS = 0xf };

/* A name that was given to a function holds for that function alone, since others may share its
 * code. The tag bits keep this variant from being a dict's address, or the one above. */
static inline uintptr_t inp_variant_of_function(inp_duplicates *from, uintptr_t frame) {
    return inp_word_in(from, frame, inp_python.layout.frame_function) | INP_TAG_BITS;
}

/* A name includes the module, so the globals are its variant. An entry goes when its code dies. */
extern inprof_name_cache inp_code_cache;

/* The drain thread learns only afterwards whether code was alive, so no handler may see its own. */
extern inprof_name_cache inp_blocked_code_cache;

static inline inprof_name_cache *inp_code_cache_for(const inp_duplicates *from) {
    return from ? &inp_blocked_code_cache : &inp_code_cache;
}

static inline bool inp_code_cache_find(const inp_duplicates *from, uintptr_t code,
                                       uintptr_t globals, inp_code_facts *facts) {
    inprof_cached found;
    if (!inprof_cache_find(inp_code_cache_for(from), code, globals, &found)) return false;
    *facts =
        (inp_code_facts){found.name, found.facts[0], found.facts[1] & ~(uint32_t)INP_CODE_KIND_BITS,
                         (int32_t)found.facts[2], found.facts[1] & INP_CODE_KIND_BITS};
    return true;
}

/* Whether the code has a name that is kept by its module's text. */
static inline bool inp_code_cache_is_by_module(const inp_duplicates *from, uintptr_t code) {
    const inprof_cache_entry *set = inprof_cache_set(inp_code_cache_for(from), code);
    for (const inprof_cache_entry *entry = set; entry < set + INPROF_CACHE_WAYS; entry++)
        if (entry->function == code && (entry->variant & INP_MODULE_BITS) == INP_MODULE_BITS)
            return true;
    return false;
}

static inline void inp_code_cache_add(inp_duplicates *from, uintptr_t code, uintptr_t globals,
                                      const inp_code_facts *facts) {
    inprof_cached value = {
        facts->name,
        {facts->length, facts->frame_size | facts->kind, (uint32_t)facts->first_started}};
    inprof_cache_add(inp_code_cache_for(from), code, globals, &value);
    if (from && !inp_duplicates_hold(from)) inprof_cache_forget(&inp_blocked_code_cache, code);
}

/* Fills all but the name. `code` may be any number: false unless it is a living code object. */
bool inp_code_measure(uintptr_t code, inp_code_facts *facts);

#endif
