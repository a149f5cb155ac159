/* What /proc tells of another process. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_TARGET_H
#define INP_ATTACH_TARGET_H

#include "attach/program.h"
#include "base/buffer.h"
#include "files/file_access.h"
#include "inprof/runtime.h"
#include "output/output.h"

/* A target lists at most this many writable mappings. */
enum { INP_MOST_DATA_RANGES = 8 };

/* A target is a snapshot of another process. */
typedef struct inp_target {
    pid_t pid;
    uid_t user; /* This is its effective user. */
    gid_t group;
    inp_user reader; /* The files that it names are opened with this user's rights. */
    bool is_setuid;
    char name[64];
    unsigned long switches; /* Its main thread's context switches grow whenever that has run. */

    bool is_inspectable; /* This user may read its mappings, from which the fields below come. */
    bool is_static;
    inp_language language;
    int major, minor; /* The version is 0 if its files' names do not tell it. */
    /* These are the writable mappings of the interpreter's file and of the executable. */
    inprof_range data[INP_MOST_DATA_RANGES];
    size_t data_count;
    inp_path recording; /* It is sampling into this file, unless this is "". */
} inp_target;

/* Takes a snapshot of a process. Returns false if there is no such process, or it has ended. */
bool inp_target_inspect(pid_t pid, inp_target *target);

/* Appends the pid_t of each living descendant of those in `pids`, but for this process. */
void inp_target_add_descendants(inp_buffer *pids);

/* Returns whether the process exists and is no zombie. */
bool inp_target_is_alive(pid_t pid);

#endif
