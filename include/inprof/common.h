/* Types that the other public headers share. */
#ifndef INPROF_COMMON_H
#define INPROF_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* This is the version of the library and of both packages. */
#define INPROF_VERSION "0.1.0"

/* A binding defines this as nothing, so that it exports its entry point alone. */
#ifndef INPROF_API
#define INPROF_API __attribute__((visibility("default")))
#endif

/* This is the kind of an error. */
typedef enum inprof_failure {
    INPROF_BAD_ARGUMENT = 1, /* an option, a tag key or a suffix that is not allowed */
    INPROF_BAD_STATE,        /* already running, not running, or the signal is taken */
    INPROF_BAD_FILE,         /* not a profile, or one of a newer format */
    INPROF_SYSTEM,           /* the system refused: permissions, space, limits */
    INPROF_UNSUPPORTED,      /* this interpreter or machine cannot do it */
    INPROF_NO_MEMORY
} inprof_failure;

/* A call that returns false or NULL fills this in. Every call accepts NULL in its place. */
typedef struct inprof_error {
    inprof_failure kind;
    char message[1024]; /* the cause and the way out, as UTF-8 */
} inprof_error;

/* These are borrowed bytes, which need not be followed by a NUL. */
typedef struct inprof_text {
    const char *data;
    size_t size;
} inprof_text;

/* This is one tag. */
typedef struct inprof_tag {
    inprof_text key;
    inprof_text value;
} inprof_tag;

/* Options are given by name, so that adding one breaks no caller. */
typedef struct inprof_option {
    const char *name;
    const char *value;
} inprof_option;

/* This says which field of an inprof_stat holds its value. */
typedef enum inprof_stat_type {
    INPROF_STAT_COUNT,
    INPROF_STAT_REAL,
    INPROF_STAT_TEXT
} inprof_stat_type;

/* This is one figure. Figures are handed out by name, so that adding one breaks no caller. */
typedef struct inprof_stat {
    const char *group; /* "lost" for a cause of loss, "push" for a count of windows, or NULL */
    const char *name;
    inprof_stat_type type;
    uint64_t count;
    double real;
    const char *text; /* NULL if there is none */
} inprof_stat;

/* Receives one figure, which lasts only for the call. */
typedef void inprof_stat_visitor(const inprof_stat *stat, void *context);

#endif
