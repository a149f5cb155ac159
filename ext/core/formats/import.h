/* Sums up the samples of a file in another format, and adds them to a profile all at once, so that
 * a file that is refused halfway adds none.
 * Context: anywhere but a signal handler. Running out of memory sets the profile's `failed`. */
#ifndef INP_FORMATS_IMPORT_H
#define INP_FORMATS_IMPORT_H

#include "profile/model.h"
#include "recording/process_types.h"

/* This names the stack of a sample that has no frames. */
#define INP_NO_STACK_NAME "(no stack)"

/* This is what a file tells of a thread. A field of 0 was not told. */
typedef struct inp_import_thread {
    int64_t pid;
    int64_t id;
    uint64_t name; /* It is a string, and wide because a key has no padding. */
} inp_import_thread;

/* This holds a file's sums until they are committed. */
typedef struct inp_import {
    inprof_profile *profile;
    const char *name;    /* Messages call the file by this. */
    inp_process process; /* The reader sets its types, and its times and rate if it can. */
    uint64_t identity;   /* It tells this file's processes from those of others. */
    inp_table threads;
    inp_table sites;
    inp_buffer sums;     /* It has an inp_values for each site. */
    size_t bytes_before; /* The profile took so much memory before this file. */
    uint64_t damages;
} inp_import;

/* Begins the import of the file `name`. */
inp_import inp_import_begin(inprof_profile *profile, const char *name);

/* Frees the import's memory. */
void inp_import_free(inp_import *import);

/* Returns the index in `sums` that the values went to. None of them may be negative. The
 * `thread` of `site` is not read. */
uint32_t inp_import_add(inp_import *import, inp_import_thread thread, inp_site site,
                        const inp_values *values);

/* Warns, the first few times. `unit` is what `place` counts, such as "line". */
void inp_import_damage(inp_import *import, const char *unit, uint64_t place, const char *what);

/* Fails if memory ran out, or the file has taken more than it may. `more` is the reader's own. */
bool inp_import_check(const inp_import *import, size_t more, inprof_error *error);

/* Adds the sums to the profile. Fails if their types cannot be merged, or memory ran out. */
bool inp_import_commit(inp_import *import, inprof_error *error);

/* Moves each import that tells no time to the start of the earliest process that does, or else it
 * would stretch the profile back to 1970. Call it once every file has been read. */
void inp_import_align_times(inprof_profile *profile);

#endif
