/* Hands the library on where the exec is out of the hooks' reach: to the shell of system and popen,
 * and to the command of `inprof run`. Context: anywhere but a signal handler. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/child_environment.h"
#include "tree/preload_protocol.h"

/* The kernel refuses an argument of 128 KiB, and quoting may make one four times as long. */
enum { LONGEST_COMMAND = 24 << 10 };

static void put_quoted(FILE *out, const char *text) {
    fputc('\'', out);
    for (const char *at = text; *at; at++)
        *at == '\'' ? fputs("'\\''", out) : fputc(*at, out);
    fputc('\'', out);
}

static int put_exports(char *const *environment, char *const *changed, void *out) {
    (void)environment;
    for (char *const *assignment = changed; *assignment; assignment++) {
        fputs("export ", out);
        put_quoted(out, *assignment);
        fputs("; ", out);
    }
    return *changed != NULL;
}

/* It gives a command by which the shell becomes one that has the library, and runs `command`; or
 * NULL, to leave that as it is. The caller frees it. */
static char *wrap(const char *command) {
    int host_errno = errno;
    char *wrapped = NULL;
    size_t size;
    /* The second shell would take a command that begins like an option for one, and run "sh". */
    bool can_wrap = command && !strchr("-+", *command) && strlen(command) < LONGEST_COMMAND;
    FILE *out = can_wrap ? open_memstream(&wrapped, &size) : NULL;
    if (out) {
        inp_executable shell = inp_executable_inspect("/bin/sh", false, environ);
        bool is_wanted = inp_with_child_environment(&shell, environ, put_exports, out);
        fputs("exec /bin/sh -c ", out);
        put_quoted(out, command);
        fputs(" sh", out);
        is_wanted &= !ferror(out);
        if (fclose(out) != 0 || !is_wanted) {
            free(wrapped);
            wrapped = NULL;
        }
    }
    errno = host_errno;
    return wrapped;
}

INP_EXPORTED int system(const char *command) {
    char *wrapped = wrap(command);
    int status = inp_self()->system(wrapped ? wrapped : command);
    free(wrapped);
    return status;
}

INP_EXPORTED FILE *popen(const char *command, const char *modes) {
    char *wrapped = wrap(command);
    FILE *stream = inp_self()->popen(wrapped ? wrapped : command, modes);
    free(wrapped);
    return stream;
}

static int put_in_environment(char *const *environment, char *const *changed, void *unused) {
    (void)environment;
    (void)unused;
    for (char *const *assignment = changed; *assignment; assignment++) {
        char *value = strchr(*assignment, '=');
        *value++ = '\0';
        if (setenv(*assignment, value, 1) != 0) return false;
    }
    return true;
}

INP_EXPORTED bool INP_PREPARE_COMMAND(const char *command) {
    inp_executable program = inp_executable_inspect(command, true, environ);
    return inp_with_child_environment(&program, environ, put_in_environment, NULL);
}
