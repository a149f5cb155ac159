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

/* The count of loads, somewhere from `least` to `most`. */
typedef struct inp_load_generation {
    uint64_t least, most;
} inp_load_generation;

/* Set `runtime_addresses` and `pinned`, and zero the rest. */
typedef struct inp_loaded_files {
    uintptr_t runtime_addresses[2]; /* an address in each such module, or 0 */
    uintptr_t pinned;               /* and in one that is never unloaded */

    inp_buffer modules; /* inp_module *, numbered as `keys` */
    inp_table keys;
    inp_buffer intervals; /* in order of address */
    uint64_t loads, unloads;
    unsigned passes;
    inp_load_generation pass_generation; /* for samples that have no count */
} inp_loaded_files;

/* Asks the loader, unless it is known that nothing has been loaded. */
void inp_loaded_files_update(inp_loaded_files *files);

/* Call before each pass over the samples. */
void inp_loaded_files_begin_pass(inp_loaded_files *files);

inp_module *inp_loaded_file_at(const inp_loaded_files *files, uintptr_t address,
                               inp_load_generation generation);

#endif
