#include "files/linux/programs.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define OWN_LINK "/proc/self/exe"
#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

static bool is_own(const char *path) {
    struct stat own, other;
    return path && strchr(path, '/') && stat(OWN_LINK, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

bool inp_program_own(const char *symbol, inp_buffer *path) {
    if (!dlsym(RTLD_DEFAULT, symbol)) return false;
    char resolved[PATH_MAX];
    /* AT_EXECFN names the script, if this program was run through a `#!` line. */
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

/* Tells whether none but root and the program's owner can change what that path leads to. */
static bool is_protected(const char *resolved) {
    struct stat program, file;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", resolved);
    if (stat(OWN_LINK, &program) != 0) return false;
    bool is_above = false;
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0', is_above = true)
        if (lstat(path, &file) != 0 || (file.st_uid != 0 && file.st_uid != program.st_uid) ||
            (file.st_mode & (S_IWGRP | S_IWOTH) && !(is_above && file.st_mode & S_ISVTX)))
            return false;
    return true;
}

/* Whoever runs a set-uid program may have made a hard link to it, beside files of their own. */
static bool is_trusted(const char *directory, const char *found) {
    char resolved[PATH_MAX];
    return !getauxval(AT_SECURE) ||
           (realpath(directory, resolved) && is_protected(resolved) && is_protected(found));
}

static bool find_resolved(const char *directory, const char *name, inp_buffer *path) {
    char guess[2 * PATH_MAX], found[PATH_MAX];
    snprintf(guess, sizeof guess, "%s/%s", directory, name);
    return realpath(guess, found) && is_trusted(directory, found) &&
           inp_buffer_printf(path, "%s", found);
}

static bool find_in_wheel(const char *bin, const char *name, inp_buffer *path) {
    inp_buffer pattern = {0};
    for (const char *at = bin; *at; at++)
        inp_buffer_printf(&pattern, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
    glob_t packages = {0};
    if (inp_buffer_printf(&pattern, "/../lib*/python3*/*-packages/inprof"))
        glob(pattern.data, 0, NULL, &packages);
    bool is_found = false;
    for (size_t i = 0; i < packages.gl_pathc && !is_found; i++)
        is_found = find_resolved(packages.gl_pathv[i], name, path);
    globfree(&packages);
    inp_buffer_free(&pattern);
    return is_found;
}

bool inp_program_companion(const char *name, inp_buffer *path) {
    static const char entry_marker;
    Dl_info own = {0}, program = {0};
    dladdr(&entry_marker, &own);
    dladdr((void *)getauxval(AT_PHDR), &program);
    bool is_executable = own.dli_fbase == program.dli_fbase;
    char home[PATH_MAX], share[PATH_MAX + 32];
    if (!realpath(is_executable ? OWN_LINK : own.dli_fname, home)) return false;
    *strrchr(home, '/') = '\0';
    if (!is_trusted(home, home)) return false;
    snprintf(share, sizeof share, "%s/../share/inprof", home);
    /* The package's come before share/, since the libraries that a wheel bundles lie with them. */
    return find_resolved(home, name, path) || (is_executable && find_in_wheel(home, name, path)) ||
           find_resolved(share, name, path);
}

bool inp_program_on_path(const char *name, inp_buffer *path) {
    for (const char *at = getauxval(AT_SECURE) ? SYSTEM_PATH : getenv("PATH"); at;) {
        const char *colon = strchr(at, ':');
        inprof_text directory = {at, colon ? (size_t)(colon - at) : strlen(at)};
        if (directory.size && find_in(directory, name, path)) return true;
        at = colon ? colon + 1 : NULL;
    }
    return false;
}
