#include "attach/program.h"

#include <ctype.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_static(int fd, const ElfW(Ehdr) * header) {
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

/* PyInstaller's archive is the last section but for the tables, and ends in a cookie: 8 bytes of
 * magic, and four big-endian numbers of which the last is the version. */
static void read_cookie(int fd, off_t size, inp_program *program) {
    static const char magic[] = "MEI\014\013\012\013\016";
    enum { SEARCHED = 16384, VERSION_AT = 22 };
    unsigned char tail[SEARCHED];
    ssize_t got = pread(fd, tail, sizeof tail, size > SEARCHED ? size - SEARCHED : 0);
    const unsigned char *cookie = got > 0 ? memmem(tail, (size_t)got, magic, strlen(magic)) : NULL;
    if (!cookie || cookie + VERSION_AT + 2 > tail + got) return;
    int version = cookie[VERSION_AT] << 8 | cookie[VERSION_AT + 1],
        scale = version < 100 ? 10 : 100;
    program->is_frozen = true;
    program->major = version / scale;
    program->minor = version % scale;
}

inp_language inp_language_of(const char *path, int *major, int *minor) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strncmp(name, "lib", 3) == 0) name += 3;
    bool is_python = strncmp(name, "python", 6) == 0, is_ruby = strncmp(name, "ruby", 4) == 0;
    if (!is_python && !is_ruby) return INP_OTHER_LANGUAGE;
    name += is_python ? 6 : 4;
    if (*name && !isdigit((unsigned char)*name) && strncmp(name, ".so", 3) != 0 &&
        !(*name == '-' && isdigit((unsigned char)name[1])))
        return INP_OTHER_LANGUAGE;
    char *end;
    long first = strtol(name + strcspn(name, "0123456789"), &end, 10);
    if (*end == '.' && isdigit((unsigned char)end[1])) {
        *major = (int)first;
        *minor = (int)strtol(end + 1, NULL, 10);
    }
    return is_python ? INP_PYTHON : INP_RUBY;
}

static bool names_interpreter(const char *path) {
    int major, minor;
    return inp_language_of(path, &major, &minor) != INP_OTHER_LANGUAGE;
}

static bool is_script_for_interpreter(char *first_line) {
    first_line[strcspn(first_line, "\r\n")] = '\0';
    char *rest = first_line + strlen("#!");
    for (const char *word; (word = strsep(&rest, " \t"));)
        if (names_interpreter(word)) return true;
    return false;
}

void inp_program_inspect(const char *path, inp_program *program) {
    *program = (inp_program){0};
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return;
    union {
        char text[256];
        ElfW(Ehdr) header;
    } start = {""};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && pread(fd, start.text, sizeof start.text - 1, 0) > 0;
    if (is_read && memcmp(start.text, ELFMAG, SELFMAG) == 0) {
        program->is_static =
            start.header.e_ident[EI_CLASS] == ELFCLASS64 && is_static(fd, &start.header);
        read_cookie(fd, file.st_size, program);
    }
    bool is_script = strncmp(start.text, "#!", 2) == 0;
    program->is_interpreter =
        !program->is_frozen &&
        (names_interpreter(path) || (is_script && is_script_for_interpreter(start.text)));
    program->is_privileged = !is_script && (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
                                            ((file.st_mode & S_ISGID) && file.st_gid != getgid()));
    if (fd >= 0) close(fd);
}
