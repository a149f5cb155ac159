#include "os/programs.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define OWN_LINK "/proc/self/exe"

static bool is_own(const char *path) {
    struct stat own, other;
    return path && strchr(path, '/') && stat(OWN_LINK, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

bool inp_program_own(const char *symbol, inp_buffer *path) {
    if (!dlsym(RTLD_DEFAULT, symbol)) return false;
    char resolved[PATH_MAX];
    /* The first is the script, if `#!` has led here. */
    const char *const names[] = {(const char *)getauxval(AT_EXECFN), program_invocation_name,
                                 realpath(OWN_LINK, resolved)};
    for (size_t i = 0; i < INP_LENGTH(names); i++)
        if (is_own(names[i])) return inp_buffer_printf(path, "%s", names[i]);
    return false;
}

static bool find_in(inprof_text directory, const char *name, inp_buffer *path) {
    struct stat status;
    if (inp_buffer_printf(path, "%.*s/%s", (int)directory.size, directory.data, name) &&
        stat(path->data, &status) == 0 && S_ISREG(status.st_mode) && access(path->data, X_OK) == 0)
        return true;
    inp_buffer_clear(path);
    return false;
}

bool inp_program_beside(const char *name, inp_buffer *path) {
    char own[PATH_MAX];
    const char *slash = realpath(OWN_LINK, own) ? strrchr(own, '/') : NULL;
    return slash && find_in((inprof_text){own, (size_t)(slash - own)}, name, path);
}

bool inp_program_on_path(const char *name, inp_buffer *path) {
    for (const char *at = getenv("PATH"); at;) {
        const char *colon = strchr(at, ':');
        inprof_text directory = {at, colon ? (size_t)(colon - at) : strlen(at)};
        if (directory.size && find_in(directory, name, path)) return true;
        at = colon ? colon + 1 : NULL;
    }
    return false;
}
