/* libinprof-preload.so: LD_PRELOAD puts it into every process of a command, so it is small, needs
 * the C library alone, and does nothing until a CPython comes up. That shows by a call of isatty,
 * which CPython makes for each standard stream as it starts. A pending call then loads the rest. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "frozen.h"

/* By this descriptor lib/boot/python/sitecustomize.py says that it has found no inprof to import.
 */
enum { CALL_FOR_HELP = -0x696e70 };

/* Not NULL in a program that is linked with CPython. */
__attribute__((weak, visibility("default"))) const char *Py_GetVersion(void);

// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*)
__attribute__((weak, visibility("default"))) extern char __libc_single_threaded;

static int (*next_isatty)(int fd);
static pid_t first_pid;

static void *python; /* a handle for dlsym */
static atomic_bool has_been_seen;
static bool is_supported, is_called_on, has_given_way;
static const inp_frozen_calls *frozen;

#define CALL(type, name) ((type)dlsym(python, name))

/* A program under AddressSanitizer would refuse to run after another preloaded library. */
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*)
INP_EXPORTED const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

__attribute__((constructor)) static void prepare(void) {
    next_isatty = (int (*)(int))dlsym(RTLD_NEXT, "isatty");
    first_pid = getpid();
}

static void note_missed(const char *reason) {
    const char *tree = getenv("_INPROF_TREE");
    int fd = tree ? open(tree, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0) return;
    if (lseek(fd, 0, SEEK_END) < 1 << 20)
        dprintf(fd, "%d %s: %s\n", getpid(), program_invocation_name, reason);
    close(fd);
}

static const char *load_and_begin(void) {
    Dl_info own;
    char path[PATH_MAX];
    const char *slash = dladdr((void *)&frozen, &own) ? strrchr(own.dli_fname, '/') : NULL;
    if (!slash) return "the preloaded library cannot tell where it lies";
    snprintf(path, sizeof path, "%.*s/libinprof-frozen.so", (int)(slash - own.dli_fname),
             own.dli_fname);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    frozen = library ? dlsym(library, INP_FROZEN_CALLS_NAME) : NULL;
    return frozen ? frozen->begin() : dlerror();
}

/* Then sitecustomize will import inprof, or else call for help. */
static bool has_shim_on_path(void) {
    void *path = CALL(void *(*)(const char *), "PySys_GetObject")("path");
    void *repr = path ? CALL(void *(*)(void *), "PyObject_Repr")(path) : NULL;
    const char *text = repr ? CALL(const char *(*)(void *), "PyUnicode_AsUTF8")(repr) : NULL;
    bool has = text && strstr(text, "boot/python'");
    CALL(void (*)(void *), "Py_DecRef")(repr);
    CALL(void (*)(void), "PyErr_Clear")();
    return has;
}

static bool queue_start(void);

static int start(void *unused) {
    (void)unused;
    if (!CALL(int (*)(void), "Py_IsInitialized")()) {
        queue_start();
    } else if (!frozen && !has_given_way && (is_called_on || !has_shim_on_path())) {
        const char *reason = load_and_begin();
        if (reason) note_missed(reason);
    }
    return 0;
}

static bool queue_start(void) {
    return CALL(int (*)(int (*)(void *), void *), "Py_AddPendingCall")(start, NULL) == 0;
}

static int find_library(struct dl_phdr_info *module, size_t size, void *name) {
    (void)size;
    const char *slash = strrchr(module->dlpi_name, '/');
    if (!slash || strncmp(slash, "/libpython", strlen("/libpython")) != 0) return 0;
    *(const char **)name = module->dlpi_name;
    return 1;
}

/* In a forked child, the loader's lock may be held by a thread that is gone. */
static void *open_python(void) {
    const char *name = NULL;
    bool may_lock = getpid() == first_pid || (&__libc_single_threaded && __libc_single_threaded);
    if (!Py_GetVersion && (!may_lock || !dl_iterate_phdr(find_library, (void *)&name))) return NULL;
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

static void look_for_python(void) {
    void *found = open_python();
    void *(*own_state)(void) =
        found ? (void *(*)(void))dlsym(found, "PyGILState_GetThisThreadState") : NULL;
    if (!own_state || !own_state() || atomic_exchange(&has_been_seen, true)) return;
    python = found;
    is_supported = dlsym(python, "Py_Version") != NULL; /* it came with 3.11 */
    if (is_supported) {
        queue_start();
        return;
    }
    char reason[96];
    const char *version = CALL(const char *(*)(void), "Py_GetVersion")();
    snprintf(reason, sizeof reason, "its Python is %.*s, and inprof needs 3.11 or later",
             (int)strcspn(version, " "), version);
    note_missed(reason);
    dlerror();
}

INP_EXPORTED int isatty(int fd) {
    int host_errno = errno;
    if (fd == CALL_FOR_HELP && is_supported) return is_called_on = queue_start();
    if (!has_been_seen && fd >= 0 && fd <= STDERR_FILENO && first_pid) look_for_python();
    errno = host_errno;
    struct termios unused;
    return next_isatty ? next_isatty(fd) : tcgetattr(fd, &unused) == 0;
}

INP_EXPORTED int INP_PRELOAD_ENTRY(inp_preload_request request) {
    has_given_way |= request == INP_PRELOAD_GIVE_WAY;
    return frozen && frozen->answer(request);
}
