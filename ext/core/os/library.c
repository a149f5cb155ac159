#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

bool inp_library_import(const char *file, const inp_import *imports, size_t count,
                        inprof_error *error) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) return inp_fail(error, INPROF_UNSUPPORTED, "%s", dlerror());
    for (const inp_import *import = imports; import < imports + count; import++) {
        void *function = dlsym(library, import->name);
        if (!function) return inp_fail(error, INPROF_UNSUPPORTED, "%s", dlerror());
        memcpy(import->pointer, (const void *)&function, sizeof function);
    }
    return true;
}
