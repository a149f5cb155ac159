/* Which file was loaded at an address when a sample was taken.
 *
 * A sample is unwound later, by when another library may have taken the place of its own. So each
 * carries the loader's count of loads, and each file is known for a range of those counts. Outside
 * of such a range an address has no name, and never a wrong one.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_LOADED_FILES_H
#define INP_NATIVE_LOADED_FILES_H

#include "base/table.h"
#include "native/module.h"

/* A load generation bounds the loader's count of loads at the time of a sample. */
typedef struct inp_load_generation {
    uint64_t least, most;
} inp_load_generation;

/* This is the history of the loaded files. Set `runtime_addresses` and `pinned`, and zero the
 * rest. */
typedef struct inp_loaded_files {
    uintptr_t runtime_addresses[2]; /* These lie in the interpreter and in its binding, or are 0. */
    uintptr_t pinned;               /* This address lies in a file that is never unloaded. */

    inp_buffer modules;   /* This has an inp_module pointer for each of the `keys`. */
    inp_table keys;       /* A key is a file's bias, signature and path. */
    inp_buffer intervals; /* These say when each file was loaded, in order of address. */
    uint64_t loads;       /* This is the loader's count of loads at the last update. */
    uint64_t unloads;     /* This is the loader's count of unloads at the last update. */
    unsigned passes;      /* This counts the passes over the samples. */
    inp_load_generation pass_generation; /* Samples that carry no count have this generation. */
} inp_loaded_files;

/* Lists the loaded files again, unless it is known that nothing has been loaded. */
void inp_loaded_files_update(inp_loaded_files *files);

/* Updates the list and sets `pass_generation`. Call it before each pass over the samples. */
void inp_loaded_files_begin_pass(inp_loaded_files *files);

/* Returns the file whose code had that address throughout the generation, or NULL. */
inp_module *inp_loaded_file_at(const inp_loaded_files *files, uintptr_t address,
                               inp_load_generation generation);

#endif
