/* What /proc tells of another process. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_TARGET_H
#define INP_ATTACH_TARGET_H

#include "base/buffer.h"
#include "files/file_access.h"
#include "inprof/runtime.h"
#include "output/output.h"

typedef enum inp_language { INP_OTHER_LANGUAGE, INP_PYTHON, INP_RUBY } inp_language;

enum { INP_MOST_DATA_RANGES = 8 };

typedef struct inp_target {
    pid_t pid;
    uid_t user; /* the effective one */
    gid_t group;
    inp_user reader; /* whose rights the files that it names are opened with */
    bool is_setuid;
    char name[64];
    unsigned long switches; /* of its main thread: they grow whenever that has run */

    /* The rest is from its mappings. */
    bool is_inspectable; /* to this user */
    bool is_static;
    inp_language language;
    int major, minor;                        /* 0 if the names of its files do not tell */
    inprof_range data[INP_MOST_DATA_RANGES]; /* of the interpreter's file, and of the executable */
    size_t data_count;
    inp_path recording; /* a file that it is sampling into, or "" */
} inp_target;

/* False if there is no such process, or it has ended. */
bool inp_target_inspect(pid_t pid, inp_target *target);

/* Appends the pid_t of each living descendant of those in `pids`, but for this process. */
void inp_target_add_descendants(inp_buffer *pids);

bool inp_target_is_alive(pid_t pid);

/* By the name of an interpreter's executable or library. */
inp_language inp_language_of(const char *path, int *major, int *minor);

#endif
