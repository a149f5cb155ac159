#include "files/linux/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "files/linux/programs.h"

bool inp_library_import(const char *file, const inp_import *imports, size_t count,
                        inprof_error *error) {
    inp_buffer name = {0}, bundled = {0};
    if (inp_buffer_printf(&name, "needs-%s", file)) inp_program_companion(name.data, &bundled);
    void *library =
        dlopen(bundled.size ? bundled.data : file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    inp_buffer_free(&name);
    inp_buffer_free(&bundled);
    if (!library) return inp_fail(error, INPROF_UNSUPPORTED, "%s", dlerror());
    for (const inp_import *import = imports; import < imports + count; import++) {
        void *function = dlsym(library, import->name);
        if (!function) return inp_fail(error, INPROF_UNSUPPORTED, "%s", dlerror());
        memcpy(import->pointer, (const void *)&function, sizeof function);
    }
    return true;
}
