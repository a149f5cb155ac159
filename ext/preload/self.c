/* Runs as the library is loaded. It takes the library out of the process's environment, so that no
 * program inherits it unless a hook has seen that it can load it. */
#include "capture/self.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#include "capture/child_environment.h"
#include "capture/executable.h"
#include "tree/preload_protocol.h"

static inp_preloaded self;

/* The last search serves a process that opens the library itself, after the C library. */
void *inp_next_function(const char *name) {
    void *found = NULL;
#if defined __GLIBC__ && defined __x86_64__
    /* Before glibc 2.36, dlsym gives the oldest version, which has a shell run any non-program. */
    if (strstr(name, "posix_spawn") && strverscmp(gnu_get_libc_version(), "2.36") < 0)
        found = dlvsym(RTLD_NEXT, name, "GLIBC_2.15");
#endif
    if (!found) found = dlsym(RTLD_NEXT, name);
    return found ? found : dlsym(RTLD_DEFAULT, name);
}

/* The first module is the program. */
static int identify_loader(struct dl_phdr_info *program, size_t size, void *loader) {
    (void)size;
    for (const ElfW(Phdr) *part = program->dlpi_phdr;
         part < program->dlpi_phdr + program->dlpi_phnum; part++)
        if (part->p_type == PT_INTERP)
            *(inp_file_id *)loader = inp_file_id_of((char *)(program->dlpi_addr + part->p_vaddr));
    return 1;
}

/* The array keeps its length, since some programs look for the auxiliary vector after its end. So
 * does each string that is wholly ours, lest /proc/self/environ have empty entries. */
static void hide(const char *name, const char *entry, size_t entry_size) {
    for (char **slot = environ; *slot; slot++) {
        char *value = (char *)inp_value_in(*slot, name);
        size_t size = value ? strlen(value) : 0;
        if (!value || size < entry_size) continue;
        char *own = value + size - entry_size;
        if (memcmp(own, entry, entry_size) != 0) continue;
        if (own == value) {
            memset(*slot, '0', strlen(*slot));
            memcpy(*slot, INP_PLACEHOLDER, sizeof INP_PLACEHOLDER - 1);
        } else if (own[-1] == ':') {
            memset(own - 1, 0, entry_size + 1);
        }
    }
}

static void leave_environment(void) {
    const char *slash = strrchr(self.path, '/');
    if (!slash) return;
    bool has_space = strchr(self.path, ' ') != NULL;
    const char *entry = has_space ? slash + 1 : self.path;
    hide("LD_PRELOAD", entry, strlen(entry));
    if (has_space) hide("LD_LIBRARY_PATH", self.path, (size_t)(slash - self.path));
}

/* It calls no getenv, since bash has one of its own, which does not work this early. */
__attribute__((constructor)) static void prepare(void) {
    if (self.first_pid) return;
    int host_errno = errno;
    self.first_pid = getpid();
    self.execve = (inp_exec_function *)inp_next_function("execve");
    self.execvpe = (inp_exec_function *)inp_next_function("execvpe");
    self.fexecve = (int (*)(int, char *const[], char *const[]))inp_next_function("fexecve");
    self.posix_spawn = (inp_spawn_function *)inp_next_function("posix_spawn");
    self.posix_spawnp = (inp_spawn_function *)inp_next_function("posix_spawnp");
    self.system = (int (*)(const char *))inp_next_function("system");
    self.popen = (FILE * (*)(const char *, const char *)) inp_next_function("popen");
    self.isatty = (int (*)(int))inp_next_function("isatty");

    Dl_info own;
    if (dladdr(&self, &own)) snprintf(self.path, sizeof self.path, "%s", own.dli_fname);
    self.library = inp_file_id_of(self.path);
    self.root_rights = inp_root_rights();
    dl_iterate_phdr(identify_loader, &self.loader);

    const char *purpose = inp_variable_in(environ, INP_PRELOAD_VARIABLE);
    self.only_counts = purpose && strcmp(purpose, INP_PRELOAD_COUNT) == 0;
    self.is_for_ruby = purpose && strcmp(purpose, INP_PRELOAD_FOR_RUBY) == 0;
    const char *tree = inp_variable_in(environ, "_INPROF_TREE");
    if (tree && !self.is_for_ruby && !getauxval(AT_SECURE))
        snprintf(self.tree_file, sizeof self.tree_file, "%s", tree);
    if (purpose) leave_environment();
    errno = host_errno;
}

const inp_preloaded *inp_self(void) {
    prepare();
    return &self;
}
