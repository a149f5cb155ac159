/* Which revision of each file the runtime has loaded. A file may be replaced long before its first
 * sample, and what is on disk then is not what runs. A forked child keeps all this.
 * Context: anywhere but a signal handler; any thread. Nothing here locks. */
#ifndef INP_RECORDER_HASHING_LOADS_H
#define INP_RECORDER_HASHING_LOADS_H

#include <sys/stat.h>

#include "inprof/runtime.h"

/* This is one load of a file by the runtime. If it is zeroed, the load was not seen. */
typedef struct inp_load {
    uint64_t stamp;   /* The file had this inp_file_stamp. */
    const char *path; /* It is absolute and lasts for ever, or is NULL if the name is the path. */
} inp_load;

/* This is what holds for the loads that were not seen, because inprof came later. */
typedef struct inp_program_start {
    int64_t time; /* No file was loaded before it. It is in microseconds since the epoch. */
    const char *directory; /* Relative names are taken to begin here. It is NULL if unknown. */
} inp_program_start;

/* Gives a number other than 0, which changes if the file is written or another takes its place. */
uint64_t inp_file_stamp(const struct stat *status);

/* Gives the load of the code that ran under that name at `time`, which is a steady time. */
inp_load inp_load_of(inprof_text name, int64_t time);

/* Returns the start of this program, which is known from the first inprof_source_begin on. */
inp_program_start inp_program_start_of_process(void);

/* Tells whether a frame's file may be one on disk, as `<string>` and `(eval)` are not. */
bool inp_may_name_file(inprof_text name);

#endif
