#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Messages quote paths and values, which may hold any bytes, and they end up on terminals. */
static void set_message(inprof_error *error, inprof_failure kind, const char *raw) {
    error->kind = kind;
    size_t size =
        inp_text_repair(inp_text_of(raw), error->message, sizeof error->message - 1, NULL);
    error->message[size] = '\0';
    inp_text_mask_controls(error->message, size);
}

bool inp_fail(inprof_error *error, inprof_failure kind, const char *format, ...) {
    if (!error) return false;
    char raw[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    set_message(error, kind, raw);
    return false;
}

bool inp_fail_errno(inprof_error *error, const char *format, ...) {
    if (!error) return false;
    int cause = errno;
    char what[sizeof error->message - 128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    inp_fail(error, INPROF_SYSTEM, "%s: %s", what, strerror(cause));
    errno = cause;
    return false;
}

bool inp_fail_memory(inprof_error *error) {
    return inp_fail(error, INPROF_NO_MEMORY, "out of memory");
}
