/* The objects that LLVM, and so Numba, publishes through GDB's JIT interface.
 * Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_JIT_REGISTRY_H
#define INP_NATIVE_JIT_REGISTRY_H

#include "native/loaded_files.h"

/* A zeroed one is empty. */
typedef struct inp_jit_registry {
    inp_buffer descriptors; /* uintptr_t */
    inp_table entries;
    inp_buffer modules; /* inp_module * */
    inp_buffer spans;   /* in order of address */
} inp_jit_registry;

void inp_jit_registry_update(inp_jit_registry *registry, const inp_loaded_files *files);
inp_module *inp_jit_object_at(const inp_jit_registry *registry, uintptr_t address);

#endif
