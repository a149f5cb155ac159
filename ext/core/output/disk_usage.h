/* What inprof holds on a file system without having been asked to: live files, backlogs, and all
 * that is in temporary directories. It looks at an output's directory and at those of inprof's
 * beside it. Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_DISK_USAGE_H
#define INP_OUTPUT_DISK_USAGE_H

#include "base/buffer.h"
#include "output/output.h"

/* This is what one directory holds, in bytes. */
typedef struct inp_directory_usage {
    char name[NAME_MAX + 1];
    bool is_own;       /* It is the output's directory. */
    bool is_temporary; /* It is a temporary directory of this user's. */
    uint64_t live;     /* Its live files take this much, or are about to. */
    uint64_t recorded; /* Its other files take this much, if it is temporary. */
    uint64_t padding;  /* This much of `recorded` only fills up disk blocks. */
    int64_t newest;    /* It last changed then, in nanoseconds since the Unix epoch. */
} inp_directory_usage;

/* This is what all the directories hold, in bytes. */
typedef struct inp_disk_usage {
    inp_path parent;         /* The directories lie in this one. */
    inp_buffer list;         /* This has an inp_directory_usage for each. */
    uint64_t live, recorded; /* These are the sums over the directories. */
    uint64_t unsent;         /* Backlogs take this much. */
    uint64_t allowed;        /* It is a tenth of what would be free without all this. */
} inp_disk_usage;

/* Returns the bytes that count against what is allowed. */
static inline uint64_t inp_disk_usage_total(const inp_disk_usage *usage) {
    return usage->live + usage->recorded + usage->unsent;
}

/* Returns a tenth of the free space where `directory` lies, or 0 if that cannot be known. */
uint64_t inp_tenth_of_free(const char *directory);

/* Measures the output's directory and its neighbours. The caller frees the list. */
inp_disk_usage inp_disk_usage_measure(const inp_output *output);

/* Returns whether the usage is surely far below what is allowed. This lists no directory, so that a
 * fork stays quick however many files there are. */
bool inp_disk_usage_is_slight(const inp_output *output);

/* Returns the path of one of the directories. */
inp_path inp_directory_usage_path(const inp_disk_usage *usage, const inp_directory_usage *measured);

/* Returns the last part of the path of the output's directory. */
inprof_text inp_output_directory_name(const inp_output *output);

#endif
