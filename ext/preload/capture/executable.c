/* It makes system calls directly, since the C library's are points of cancellation. */
#include "executable.h"

#include <alloca.h>
#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "child_environment.h"
#include "tree/preload_protocol.h"

enum {
    START_SIZE = 256,  /* the kernel reads as much of a script's first line */
    MOST_SCRIPTS = 4,  /* that the kernel follows to their interpreters */
    MOST_SEGMENTS = 32 /* in a binary that is given the library */
};

/* These are a file's first bytes, and a NUL. */
typedef union file_start {
    char text[START_SIZE + 1];
    ElfW(Ehdr) header;
} file_start;

/* The linker defines it as the library's own header. */
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*)
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static bool get_status(const char *path, struct stat *status) {
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, 0) == 0;
}

/* It judges by the real ids, and without the capabilities that an exec would drop. */
static bool may(const char *path, int mode) {
    return syscall(SYS_faccessat, AT_FDCWD, path, mode) == 0;
}

static int open_to_read(const char *path) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool read_at(int fd, void *to, size_t size, size_t offset) {
    return syscall(SYS_pread64, fd, to, size, offset) == (long)size;
}

static bool is_runnable(const char *path, struct stat *status) {
    return get_status(path, status) && S_ISREG(status->st_mode) && may(path, X_OK);
}

inp_file_id inp_file_id_of(const char *path) {
    struct stat status;
    return get_status(path, &status) ? (inp_file_id){status.st_dev, status.st_ino}
                                     : (inp_file_id){0};
}

static bool leads_to(const char *path, inp_file_id file) {
    inp_file_id found = inp_file_id_of(path);
    return found.inode && found.inode == file.inode && found.device == file.device;
}

int inp_root_rights(void) {
    if (getuid() != 0) return 0;
    long secure_bits = syscall(SYS_prctl, PR_GET_SECUREBITS, 0, 0, 0, 0);
    long overrides = syscall(SYS_prctl, PR_CAPBSET_READ, CAP_DAC_OVERRIDE, 0, 0, 0);
    return (int)((secure_bits & 1) * 2 + (overrides != 1)); /* that bit is SECBIT_NOROOT */
}

/* The user, the root directory and the mounts may all have changed since it was loaded. */
static bool is_library_in_reach(void) {
    const inp_preloaded *self = inp_self();
    if (!leads_to(self->path, self->library) || !may(self->path, R_OK) ||
        inp_root_rights() > self->root_rights)
        return false;
    int fd = open_to_read(self->path);
    if (fd < 0) return false;
    struct statfs mount;
    bool may_map = syscall(SYS_fstatfs, fd, &mount) == 0 && !(mount.f_flags & ST_NOEXEC);
    syscall(SYS_close, fd);
    return may_map;
}

/* It finds the first segment of that type; or, for PT_LOAD, the one that holds `address`. */
static bool find_segment(int fd, const ElfW(Ehdr) * header, unsigned type, size_t address,
                         ElfW(Phdr) * segment) {
    for (size_t i = 0; i < header->e_phnum && i < MOST_SEGMENTS; i++) {
        if (!read_at(fd, segment, sizeof *segment, header->e_phoff + i * sizeof *segment)) break;
        if (segment->p_type == type &&
            (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

/* It gives "" if there is no text at `offset`. */
static const char *read_text(int fd, size_t offset, file_start *buffer) {
    memset(buffer, 0, sizeof *buffer);
    syscall(SYS_pread64, fd, buffer->text, START_SIZE, offset);
    return buffer->text;
}

/* Its runtime aborts unless it is the first library that is loaded. */
static bool has_address_sanitizer(int fd, const ElfW(Ehdr) * header, const ElfW(Phdr) * dynamic) {
    enum { BATCH = 16, MOST_BATCHES = 256 };
    size_t strings = 0, first_needed = 0;
    for (size_t batch = 0; batch < MOST_BATCHES && !strings; batch++) {
        ElfW(Dyn) entries[BATCH] = {0};
        size_t offset = batch * sizeof entries;
        if (offset >= dynamic->p_filesz) break;
        syscall(SYS_pread64, fd, entries, sizeof entries, dynamic->p_offset + offset);
        for (const ElfW(Dyn) *entry = entries; entry < entries + BATCH && entry->d_tag; entry++) {
            if (entry->d_tag == DT_NEEDED && !first_needed) first_needed = entry->d_un.d_val;
            if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
        }
    }
    ElfW(Phdr) segment;
    file_start name;
    if (!find_segment(fd, header, PT_LOAD, strings, &segment)) return false;
    read_text(fd, segment.p_offset + strings - segment.p_vaddr + first_needed, &name);
    return strstr(name.text, "libasan.so") || strstr(name.text, "libclang_rt.asan");
}

/* Another loader means another C library, or another version of it. */
static bool suits_library(int fd, const ElfW(Ehdr) * header) {
    ElfW(Phdr) segment;
    file_start loader;
    return header->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
           header->e_machine == __ehdr_start.e_machine &&
           find_segment(fd, header, PT_INTERP, 0, &segment) &&
           leads_to(read_text(fd, segment.p_offset, &loader), inp_self()->loader) &&
           find_segment(fd, header, PT_DYNAMIC, 0, &segment) &&
           !has_address_sanitizer(fd, header, &segment);
}

/* PyInstaller adds a section for its archive, whose name is the last in the table of names. */
static bool is_frozen(int fd, const ElfW(Ehdr) * header) {
    static const char section[] = "pydata";
    char last[sizeof section];
    ElfW(Shdr) names;
    return read_at(fd, &names, sizeof names, header->e_shoff + header->e_shstrndx * sizeof names) &&
           read_at(fd, last, sizeof last, names.sh_offset + names.sh_size - sizeof last) &&
           strncmp(last, section, sizeof last) == 0;
}

/* It would have other effective ids than real ones, or gain capabilities. */
static bool is_privileged(const char *path, const struct stat *status) {
    uid_t user = status->st_mode & S_ISUID ? status->st_uid : geteuid();
    gid_t group = status->st_mode & S_ISGID ? status->st_gid : getegid();
    return user != getuid() || group != getgid() || geteuid() != getuid() ||
           getegid() != getgid() || syscall(SYS_getxattr, path, "security.capability", NULL, 0) > 0;
}

/* A version may follow the name. */
static bool is_named(const char *path, const char *wanted) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t size = strlen(wanted);
    return strncmp(name, wanted, size) == 0 && (!name[size] || strchr("0123456789", name[size]));
}

/* Such a program is there to start others, as the shims of rbenv and `#!/usr/bin/env` do. */
static bool is_launcher(const char *path) {
    static const char *const names[] = {"sh",      "ash",    "bash", "dash",  "ksh",   "zsh",
                                        "busybox", "env",    "nice", "nohup", "time",  "timeout",
                                        "flock",   "setsid", "make", "xargs", "ionice"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (is_named(path, names[i])) return true;
    return false;
}

static inp_executable inspect_binary(const char *path, int fd, const struct stat *status,
                                     const ElfW(Ehdr) * header, bool is_for_ruby) {
    inp_executable found = {.is_python = is_named(path, "python"),
                            .is_ruby = is_named(path, "ruby")};
    if (is_for_ruby && !found.is_ruby && !is_launcher(path)) return found;
    found.loads_library =
        suits_library(fd, header) && !is_privileged(path, status) && is_library_in_reach();
    found.is_frozen = !found.loads_library && is_frozen(fd, header);
    return found;
}

/* It gives what runs the file, or NULL. execvp has the shell run text that has no `#!`. */
static const char *interpreter_of(file_start *start, bool falls_back_on_shell) {
    if (strncmp(start->text, "#!", 2) != 0)
        return falls_back_on_shell && strchr(start->text, '\n') ? "/bin/sh" : NULL;
    char *name = start->text + 2 + strspn(start->text + 2, " \t");
    name[strcspn(name, " \t\n")] = '\0';
    return name;
}

static inp_executable inspect(const char *path, bool falls_back_on_shell, bool is_for_ruby) {
    inp_executable found = {0};
    file_start starts[2]; /* one holds the path of the file that is read into the other */
    struct stat status;
    for (size_t i = 0; i <= MOST_SCRIPTS && path && is_runnable(path, &status); i++) {
        file_start *start = &starts[i % 2];
        int fd = open_to_read(path);
        if (fd < 0) break;
        bool is_binary = strncmp(read_text(fd, 0, start), ELFMAG, SELFMAG) == 0;
        if (is_binary) found = inspect_binary(path, fd, &status, &start->header, is_for_ruby);
        syscall(SYS_close, fd);
        path = is_binary ? NULL : interpreter_of(start, falls_back_on_shell && i == 0);
    }
    return found;
}

inp_executable inp_executable_inspect(const char *file, bool searches, char *const *environment) {
    const char *purpose = inp_variable_in(environment, INP_PRELOAD_VARIABLE);
    if (!purpose && !*inp_self()->tree_file)
        return (inp_executable){0}; /* nothing to give or count */
    bool is_for_ruby = purpose && strcmp(purpose, INP_PRELOAD_FOR_RUBY) == 0;
    if (!searches || strchr(file, '/')) return inspect(file, searches, is_for_ruby);
    const char *list = inp_variable_in(environ, "PATH");
    if (!list) list = "/bin:/usr/bin";
    size_t file_size = strlen(file) + 1, list_size = strlen(list);
    size_t longest = list_size < PATH_MAX ? list_size : PATH_MAX;
    if (file_size > NAME_MAX + 1) return (inp_executable){0};
    char *path = alloca(longest + 1 + file_size);
    for (size_t at = 0, size; at <= list_size; at += size + 1) {
        size = strcspn(list + at, ":");
        if (size > longest) continue;
        memcpy(path, list + at, size);
        path[size] = '/';
        memcpy(path + size + (size > 0), file, file_size); /* an empty entry means here */
        struct stat status;
        if (is_runnable(path, &status)) return inspect(path, true, is_for_ruby);
    }
    return (inp_executable){0};
}
