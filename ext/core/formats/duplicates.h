/* Counts a sample once although several of the files being read hold it, as an export does that
 * lies beside what it was made from.
 *
 * A first reading only notes the processes that are in several files. If there are any, the files
 * are read again, and the samples of those processes are remembered. So other profiles pay nothing.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_FORMATS_DUPLICATES_H
#define INP_FORMATS_DUPLICATES_H

#include "profile/model.h"

/* This holds keys, and for each the file that had it first. */
typedef struct inp_first_files {
    inp_table keys;
    inp_buffer files; /* It has a uint32_t for each key. */
} inp_first_files;

/* This is what the files so far have held. A zeroed one is ready for the first reading. */
typedef struct inp_duplicates {
    inp_first_files processes, events;
    inp_table shared; /* These are the ids of the processes that are in several files. */
    uint32_t file;    /* This file is being read. */
    bool is_export;   /* No sampler has named that file. */
    bool is_second_reading;
} inp_duplicates;

/* Says that the chunks that follow are from another file. `copies` may be NULL. */
void inp_duplicates_enter(inp_duplicates *copies, bool is_export);

/* Notes a chunk's process, and says whether its events are to go through inp_duplicates_meet. */
bool inp_duplicates_concern(inp_duplicates *copies, inprof_profile *profile,
                            const inp_process *process);

/* Notes an event, and says whether another file has given it already. */
bool inp_duplicates_meet(inp_duplicates *copies, inprof_profile *profile, int64_t time,
                         inp_site site, const inp_weight *weight);

/* Frees what it holds. */
void inp_duplicates_free(inp_duplicates *copies);

#endif
