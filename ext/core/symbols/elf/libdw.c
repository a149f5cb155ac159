#include "symbols/elf/libdw.h"

#include <pthread.h>

#include "base/buffer.h"
#include "files/linux/library.h"

struct inp_libdw inp_dw;

static inprof_error failure;

static void load(void) {
#define IMPORT(name) {#name, (void *)&inp_dw.name},
    const inp_import imports[] = {INP_LIBDW_FUNCTIONS(IMPORT)};
    inp_library_import("libdw.so.1", imports, INP_LENGTH(imports), &failure);
}

const char *inp_libdw_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure.kind ? failure.message : NULL;
}
