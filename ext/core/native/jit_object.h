/* A relocatable ELF object that a JIT has published, with its load addresses in its section
 * headers. Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_JIT_OBJECT_H
#define INP_NATIVE_JIT_OBJECT_H

#include "native/module.h"

/* Appends an inprof_range for each section of code, and notes where the unwind tables are. */
bool inp_jit_object_locate(inp_module *module, inp_buffer *spans);

/* Returns the last function that begins at or before `pc`, or a zeroed inp_code. */
inp_code inp_jit_object_code_at(inp_module *module, uintptr_t pc);

#endif
