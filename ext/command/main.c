#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "inprof/runtime.h"

/* They are installed in share/, beside the directory of this executable. */
static void find_shims(void) {
    char own[PATH_MAX] = "", shims[PATH_MAX + 32];
    const char *slash =
        readlink("/proc/self/exe", own, sizeof own - 1) > 0 ? strrchr(own, '/') : NULL;
    if (!slash) return;
    snprintf(shims, sizeof shims, "%.*s/../share/inprof/boot", (int)(slash - own), own);
    inprof_shims_set(shims);
}

int main(int argc, char **argv) {
    find_shims();
    return inprof_main(argc, argv);
}
