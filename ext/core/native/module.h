/* A piece of this process's machine code: a loaded file, or an object that a JIT has published.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_MODULE_H
#define INP_NATIVE_MODULE_H

#include "base/buffer.h"
#include "inprof/runtime.h"

#define INP_MOST_ID_BYTES 32

typedef enum inp_module_role {
    INP_MODULE_FOREIGN,
    INP_MODULE_SYSTEM, /* the C library and the loader */
    INP_MODULE_RUNTIME /* the interpreter, and our binding to it */
} inp_module_role;

typedef struct inp_module {
    char *path; /* NULL for a JIT's object */
    uintptr_t bias;
    inprof_range code;
    inp_module_role role;
    char build_id[INP_MOST_ID_BYTES];
    size_t build_id_size;
    int64_t modified; /* the file's time in microseconds, which stands in for a missing id */

    /* Its unwind tables lie in `tables`, and are copied from there a page at a time. A file may be
     * unloaded meanwhile, so a copy counts only if `signature` is still at its address. */
    uintptr_t frame_index; /* .eh_frame_hdr, or 0 */
    inprof_range tables;
    char **pages;
    uintptr_t signature_address;
    char signature[INP_MOST_ID_BYTES];
    size_t signature_size;

    /* A JIT's. */
    inprof_range published;
    inp_buffer image;     /* a copy of that, made when it is first sampled */
    inp_buffer functions; /* inp_code, in order of address */

    bool was_searched; /* for a JIT's list of objects */
    bool was_unloaded;
    unsigned found_in_pass; /* the last one in which it was seen to be in place */
    unsigned survivals;     /* of scans between which it might have been loaded again */
} inp_module;

/* One function. */
typedef struct inp_code {
    uintptr_t start, end;
    uintptr_t frame_entry; /* its FDE, or 0 */
    const char *symbol;    /* in a JIT's image, or NULL */
} inp_code;

bool inp_module_is_still_loaded(const inp_module *module);

/* From its unwind tables. */
bool inp_module_read(inp_module *module, uintptr_t address, void *to, size_t size);

/* Where nothing is known of `pc`, it gives a function of that one byte. */
inp_code inp_module_code_at(inp_module *module, uintptr_t pc);

/* Frees what can be copied again. */
void inp_module_shrink(inp_module *module);

static inline bool inp_range_holds(inprof_range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

#endif
