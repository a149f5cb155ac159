/* Libraries that are loaded only when they are needed, and that the host's code never binds to.
 * Context: anywhere but a signal handler or a fork's hook. */
#ifndef INP_FILES_LINUX_LIBRARY_H
#define INP_FILES_LINUX_LIBRARY_H

#include "inprof/common.h"

typedef struct inp_import {
    const char *name;
    void *pointer; /* to the function pointer that gets it */
} inp_import;

/* It stays loaded. A wheel that bundles it under another name has an empty library, `needs-FILE`,
 * which leads there. */
bool inp_library_import(const char *file, const inp_import *imports, size_t count,
                        inprof_error *error);

#endif
