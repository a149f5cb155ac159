/* Libraries that are loaded only when they are needed, and that the host's code never binds to.
 * Context: anywhere but a signal handler or a fork's hook. */
#ifndef INP_FILES_LINUX_LIBRARY_H
#define INP_FILES_LINUX_LIBRARY_H

#include "inprof/common.h"

/* This is a function to look up in a library. */
typedef struct inp_import {
    const char *name;
    void *pointer; /* This points to the function pointer that gets it. */
} inp_import;

/* Loads a library for good, and looks up its functions. A wheel that bundles it under another name
 * has an empty library, `needs-FILE`, which leads there. */
bool inp_library_import(const char *file, const inp_import *imports, size_t count,
                        inprof_error *error);

#endif
