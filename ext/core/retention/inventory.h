/* Finds a tree's files in its directory, and tells which of their processes have ended.
 * Context: anywhere but a signal handler; one thread at a time for each inventory. */
#ifndef INP_RETENTION_INVENTORY_H
#define INP_RETENTION_INVENTORY_H

#include "base/table.h"
#include "output/own_files.h"
#include "recording/provenance.h"

/* This says whether a process has ended. */
typedef enum inp_life {
    INP_LIFE_UNKNOWN, /* It may live: no pid, lock or mark tells. */
    INP_LIFE_GOES_ON,
    INP_LIFE_IS_OVER
} inp_life;

/* This is a process that has files in the directory. */
typedef struct inp_inventory_process {
    inp_provenance provenance; /* Its id is 0 while no file of the process could be read. */
    inp_life life;
    bool is_member;
    bool has_live_file;
    uint64_t size;   /* A member's segments have this many bytes. */
    uint64_t newest; /* This is the number of its newest segment. */
} inp_inventory_process;

/* This is a file in the directory. */
typedef struct inp_inventory_file {
    inp_own_file own;
    uint32_t
        process; /* This indexes `processes`. It is INP_NO_INDEX for a file of the whole tree. */
    struct stat status; /* It is zeroed for a file that has gone, or that is of no interest. */
} inp_inventory_file;

/* This is what a scan has found. Set the first group, and zero the rest. */
typedef struct inp_inventory {
    int top;              /* It is the open directory. */
    uint64_t tree;        /* Its processes are the members. */
    bool takes_all;       /* All trees in the directory make one recording, and are members. */
    bool only_live_files; /* Segments and archives are passed over. */
    pid_t replaced;       /* Unless it is 0, all that had this pid have ended, as by an exec. */
    uint64_t spared;      /* The process with this id has not ended, whatever its pid. */
    uint64_t deadline;    /* Unless it is 0, work is put off from then on the monotonic clock. */

    /* What is known of each process is kept for the next time. */
    inp_table ids;
    inp_buffer processes; /* This has an inp_inventory_process for each of `ids`. */
    inp_buffer files;     /* This has an inp_inventory_file for each file. */
    bool is_unfinished;   /* Some work has been put off. */
} inp_inventory;

/* Lists the directory afresh. Returns false if it cannot be read, or memory ran out. */
bool inp_inventory_scan(inp_inventory *inventory);

/* Returns whether the deadline has passed, which it then notes. */
bool inp_inventory_is_out_of_time(inp_inventory *inventory);

/* Returns the file's process, or NULL for a file of the whole tree. */
static inline inp_inventory_process *inp_inventory_process_of(const inp_inventory *inventory,
                                                              const inp_inventory_file *file) {
    return file->process == INP_NO_INDEX
               ? NULL
               : INP_ITEMS(inventory->processes, inp_inventory_process) + file->process;
}

/* Returns the id in the names of the members' archives. */
static inline uint64_t inp_inventory_archive_id(const inp_inventory *inventory) {
    return inventory->takes_all ? 0 : inventory->tree;
}

/* Returns whether the file is still there, and holds samples of members that have ended. */
bool inp_inventory_is_of_ended(const inp_inventory *inventory, const inp_inventory_file *file);

/* Orders two of the inventory's files for qsort, the older first. */
int inp_inventory_compare_ages(const void *left, const void *right);

/* Removes a file from the directory `directory_fd`, and notes that it has gone. */
bool inp_inventory_remove(int directory_fd, inp_inventory_file *file);

/* Frees what the inventory holds. */
void inp_inventory_free(inp_inventory *inventory);

/* This runs the next statement for each file of the inventory. */
#define INP_EACH_INVENTORY_FILE(inventory, file)                                                   \
    for (inp_inventory_file * (file) = INP_ITEMS((inventory)->files, inp_inventory_file);          \
         (file) && (char *)(file) < (inventory)->files.data + (inventory)->files.size; (file)++)

#endif
