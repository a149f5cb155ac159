/* Sums up the samples of a file in another format, and adds them to a profile all at once, so that
 * a file that is refused halfway adds none.
 * Context: anywhere but a signal handler. Running out of memory sets the profile's `failed`. */
#ifndef INP_FORMATS_IMPORT_H
#define INP_FORMATS_IMPORT_H

#include "profile/model.h"
#include "recording/process_types.h"

/* The stack of a sample that has no frames. */
#define INP_NO_STACK_NAME "(no stack)"

/* 0 means none, in each. */
typedef struct inp_import_thread {
    int64_t pid;
    int64_t id;
    uint64_t name; /* a string; wide, because a key has no padding */
} inp_import_thread;

typedef struct inp_import {
    inprof_profile *profile;
    const char *name;    /* of the file, for messages */
    inp_process process; /* the reader sets `columns`, and `start`, `end` and `rate` if it can */
    uint64_t identity;   /* tells this file's processes from those of others */
    inp_table threads;
    inp_table sites;
    inp_buffer sums; /* inp_values for each site */
    size_t bytes_before;
    uint64_t damages;
} inp_import;

inp_import inp_import_begin(inprof_profile *profile, const char *name);
void inp_import_free(inp_import *import);

/* Returns the index in `sums` that the values went to. None of them may be negative. The
 * `thread` of `site` is not read. */
uint32_t inp_import_add(inp_import *import, inp_import_thread thread, inp_site site,
                        const inp_values *values);

/* Warns, the first few times. `unit` is what `place` counts, such as "line". */
void inp_import_damage(inp_import *import, const char *unit, uint64_t place, const char *what);

/* Fails if memory ran out, or the file has taken more than it may. `more` is the reader's own. */
bool inp_import_check(const inp_import *import, size_t more, inprof_error *error);

bool inp_import_commit(inp_import *import, inprof_error *error);

/* For when every file has been read. An import that tells no time would stretch the profile back to
 * 1970, so it is taken to begin with the earliest process that does. */
void inp_import_align_times(inprof_profile *profile);

#endif
