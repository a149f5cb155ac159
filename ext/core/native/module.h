/* A piece of this process's machine code: a loaded file, or an object that a JIT has published.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_MODULE_H
#define INP_NATIVE_MODULE_H

#include "base/buffer.h"
#include "inprof/runtime.h"

/* A longer build id is ignored. */
#define INP_MOST_ID_BYTES 32

/* A module's role decides whether a merged stack shows its frames. */
typedef enum inp_module_role {
    INP_MODULE_FOREIGN, /* This is any other code, such as an extension. */
    INP_MODULE_SYSTEM,  /* This is the C library or the loader. */
    INP_MODULE_RUNTIME  /* This is the interpreter, or inprof's binding to it. */
} inp_module_role;

/* A module is a loaded file or a JIT's object. */
typedef struct inp_module {
    char *path;     /* This is NULL for a JIT's object. */
    uintptr_t bias; /* The loader has added this to the addresses in the file. */
    inprof_range code;
    inp_module_role role;
    char build_id[INP_MOST_ID_BYTES];
    size_t build_id_size;
    int64_t modified; /* The file's time, in microseconds, stands in for a missing id. */

    uintptr_t frame_index; /* This is the address of .eh_frame_hdr, or 0. */
    inprof_range tables;   /* The unwind tables lie in this range. */
    char **pages; /* These are copies of the pages of `tables`, each made when it is first read. */
    /* A file may be unloaded at any time, so a copy counts only if `signature` is still at this
     * address. */
    uintptr_t signature_address;
    char signature[INP_MOST_ID_BYTES];
    size_t signature_size;

    inprof_range published; /* A JIT's object lies in this range. */
    inp_buffer image;       /* This is a copy of `published`, made when it is first sampled. */
    /* This has an inp_code for each function of a JIT's object, by address. */
    inp_buffer functions;

    bool was_searched; /* The file has been searched for a JIT's list of objects. */
    bool was_unloaded;
    unsigned found_in_pass; /* It was last seen to be loaded in this pass. */
    unsigned survivals; /* This counts the scans between which it might have been loaded again. */
} inp_module;

/* This is the machine code of one function. */
typedef struct inp_code {
    uintptr_t start, end;
    uintptr_t frame_entry; /* This is the address of its FDE, or 0. */
    const char *symbol;    /* This is its name in a JIT's image, or NULL. */
} inp_code;

/* Returns whether the module's signature is still at its address. */
bool inp_module_is_still_loaded(const inp_module *module);

/* Copies bytes from the module's unwind tables. Returns false if they cannot be read. */
bool inp_module_read(inp_module *module, uintptr_t address, void *to, size_t size);

/* Returns a file's last function that begins at or before `pc`. Its `end` is 0 if none is known. */
inp_code inp_module_code_at(inp_module *module, uintptr_t pc);

/* Frees what can be copied again. */
void inp_module_shrink(inp_module *module);

/* Returns whether the address lies in the range. */
static inline bool inp_range_holds(inprof_range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

#endif
