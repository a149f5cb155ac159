/* What the dynamic loader knows. Context: under the lock of native/unwinder.h. */
#ifndef INP_NATIVE_LOADER_H
#define INP_NATIVE_LOADER_H

#include "native/module.h"

/* This is one listing of the loaded files, with the loader's counts at that time. */
typedef struct inp_file_list {
    inp_buffer files; /* This has a partly filled inp_module for each file, in order of loading. */
    uint64_t loads, unloads;
} inp_file_list;

/* Begins the search for inp_load_counter, which each listing narrows. It calls the loader. */
void inp_loader_find_counter(void);

/* Lists the loaded files. Returns false if the count of loads is still `known_loads`, or memory ran
 * out. Free the list either way. */
bool inp_loader_list(uint64_t known_loads, inp_file_list *list);

/* Frees the list's memory. */
void inp_file_list_free(inp_file_list *list);

/* Returns an allocated copy of a listed module, with its real path and its role, or NULL if memory
 * ran out. */
inp_module *inp_loader_complete(const inp_module *listed, const uintptr_t runtime_addresses[2]);

#endif
