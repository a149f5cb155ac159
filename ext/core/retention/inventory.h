/* Finds a tree's files in its directory, and tells which of their processes have ended.
 * Context: anywhere but a signal handler; one thread at a time for each survey. */
#ifndef INP_RETENTION_INVENTORY_H
#define INP_RETENTION_INVENTORY_H

#include "base/table.h"
#include "output/own_files.h"
#include "recording/provenance.h"

typedef enum inp_life {
    INP_LIFE_UNKNOWN, /* It may live: no pid, lock or mark tells. */
    INP_LIFE_GOES_ON,
    INP_LIFE_IS_OVER
} inp_life;

typedef struct inp_surveyed_process {
    inp_provenance provenance; /* Its id is 0 while no file of the process could be read. */
    inp_life life;
    bool is_member;
    bool has_live_file;
    uint64_t size;   /* A member's segments have so many bytes. */
    uint64_t newest; /* It is the number of a segment. */
} inp_surveyed_process;

typedef struct inp_surveyed_file {
    inp_own_file own;
    uint32_t process;   /* It is INP_NO_INDEX for a file of the whole family. */
    struct stat status; /* It is zeroed for a file that has gone, or that is of no interest. */
} inp_surveyed_file;

/* Set the first group, and zero the rest. */
typedef struct inp_survey {
    int top;              /* It is the open directory. */
    uint64_t family;      /* Its processes are the members. */
    bool takes_all;       /* All trees in the directory make one recording, and are members. */
    bool only_live_files; /* Segments and archives are passed over. */
    pid_t replaced;       /* Unless it is 0, all that had this pid are over, as after an exec, */
    uint64_t spared;      /* but for the process with this id. */
    uint64_t deadline;    /* Unless it is 0, work is put off from then on the monotonic clock. */

    /* What is known of each process is kept for the next time. */
    inp_table ids;
    inp_buffer processes; /* inp_surveyed_process, numbered as `ids` */
    inp_buffer files;     /* inp_surveyed_file */
    bool is_unfinished;   /* Some work has been put off. */
} inp_survey;

/* Lists the directory afresh. False if it cannot be read, or memory ran out. */
bool inp_survey_take(inp_survey *survey);

/* Whether the deadline has passed, which it then notes. */
bool inp_survey_is_out_of_time(inp_survey *survey);

/* Gives NULL for a file of the whole family. */
static inline inp_surveyed_process *inp_survey_process_of(const inp_survey *survey,
                                                          const inp_surveyed_file *file) {
    return file->process == INP_NO_INDEX
               ? NULL
               : INP_ITEMS(survey->processes, inp_surveyed_process) + file->process;
}

/* The id in the names of the members' archives. */
static inline uint64_t inp_survey_archive_id(const inp_survey *survey) {
    return survey->takes_all ? 0 : survey->family;
}

/* Whether it is still there, and holds samples of members that have ended. */
bool inp_survey_is_of_ended(const inp_survey *survey, const inp_surveyed_file *file);

/* Orders two of the survey's files for qsort, the older first. */
int inp_survey_compare_ages(const void *left, const void *right);

/* Removes a file from the directory `place`, and notes that it has gone. */
bool inp_survey_remove(int place, inp_surveyed_file *file);

void inp_survey_free(inp_survey *survey);

#define INP_EACH_SURVEYED_FILE(survey, file)                                                       \
    for (inp_surveyed_file * (file) = INP_ITEMS((survey)->files, inp_surveyed_file);               \
         (file) && (char *)(file) < (survey)->files.data + (survey)->files.size; (file)++)

#endif
