/* What inprof holds on a file system without having been asked to: live files, backlogs, and all
 * that is in temporary directories. It looks at an output's directory and at those of inprof's
 * beside it. Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_DISK_USAGE_H
#define INP_OUTPUT_DISK_USAGE_H

#include "base/buffer.h"
#include "output/output.h"

/* What one directory holds, in bytes. */
typedef struct inp_directory_usage {
    char name[NAME_MAX + 1];
    bool is_own, is_temporary;
    uint64_t live;     /* Its live files take this much, or are about to. */
    uint64_t recorded; /* Its other files do, if it is temporary. */
    uint64_t padding;  /* This much of that only fills up their blocks. */
    int64_t newest;    /* It last changed then, in nanoseconds since the Unix epoch. */
} inp_directory_usage;

typedef struct inp_disk_usage {
    inp_path parent;
    inp_buffer list; /* inp_directory_usage */
    uint64_t live, recorded, unsent;
    uint64_t allowed; /* It is a tenth of what would be free without all this. */
} inp_disk_usage;

/* Gives the bytes that count against what is allowed. */
static inline uint64_t inp_disk_usage_total(const inp_disk_usage *holdings) {
    return holdings->live + holdings->recorded + holdings->unsent;
}

/* A tenth of the free space where `directory` lies, or 0 if that cannot be known. */
uint64_t inp_tenth_of_free(const char *directory);

/* The caller frees the list. */
inp_disk_usage inp_disk_usage_measure(const inp_output *output);

/* Whether they are surely far below what is allowed. This lists no directory, so that a fork stays
 * quick however many files there are. */
bool inp_disk_usage_are_slight(const inp_output *output);

/* Gives the path of one of the directories. */
inp_path inp_directory_usage_path(const inp_disk_usage *holdings,
                                  const inp_directory_usage *holding);

/* The last part of the path of the output's directory. */
inprof_text inp_output_directory_name(const inp_output *output);

#endif
