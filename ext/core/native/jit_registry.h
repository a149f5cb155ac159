/* The objects that LLVM, and so Numba, publishes through GDB's JIT interface.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_JIT_REGISTRY_H
#define INP_NATIVE_JIT_REGISTRY_H

#include "native/loaded_files.h"

/* This lists the published objects. A zeroed registry is empty. */
typedef struct inp_jit_registry {
    inp_buffer descriptors; /* This has the address of each `__jit_debug_descriptor`. */
    inp_table entries;      /* This has the inprof_range of each object that has been seen. */
    inp_buffer modules;     /* This has an inp_module pointer for each usable object. */
    inp_buffer spans;       /* This has the objects' sections of code, in order of address. */
} inp_jit_registry;

/* Searches newly loaded files for a JIT, and adds the objects that have been published since the
 * last call. */
void inp_jit_registry_update(inp_jit_registry *registry, const inp_loaded_files *files);

/* Returns the object whose code has that address, or NULL. */
inp_module *inp_jit_object_at(const inp_jit_registry *registry, uintptr_t address);

#endif
