/* What a load is to read and to keep. Context: any. */
#ifndef INP_LOAD_LOAD_OPTIONS_H
#define INP_LOAD_LOAD_OPTIONS_H

#include "files/file_access.h"
#include "load/input_part.h"

/* Hears how many bytes of the files have been read. `total` is 0 if it is unknown, as for a pipe.
 */
typedef void inp_load_progress(uint64_t done, uint64_t total, void *context);

/* These say what to read and what to keep. A zeroed one reads and keeps everything. */
typedef struct inp_load_options {
    int64_t since; /* Earlier samples are left out. It counts microseconds since the Unix epoch. */
    int64_t until; /* Later samples are left out, unless it is 0. */
    /* Unless it is 0, files of more bytes in all give only their processes, and no samples. */
    uint64_t most_bytes;
    bool totals_only;   /* No single samples are kept, which is enough for a report or pprof. */
    size_t most_events; /* Unless it is 0, single samples are kept only if there are no more. */
    bool stacks_only;   /* With `totals_only`, threads and tag sets get no totals of their own. */
    /* Unless it is NULL, only the processes with these ids and their descendants are read, and only
     * from plain recordings. Spaces part the ids. */
    const char *tree;
    /* These users had a hand in the profile, as the files' owners had: see profile/users.h. */
    inp_users users;
    /* Unless there are none, a file is read only if one of these users owns it or could open it. */
    inp_users entitled;
    inp_load_progress *progress; /* Unless it is NULL, this is called after each read. */
    void *progress_context;
    /* Unless it is NULL, this gets the parts of the input, and they are not read. */
    inp_input_part_visitor *visit_part;
    void *part_context;
} inp_load_options;

#endif
