/* The memory that holds the rings and the name log, and the file in which a copy of it outlives the
 * process. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_RECORDER_LIVE_FILE_H
#define INP_RECORDER_LIVE_FILE_H

#include <sys/stat.h>

#include "capture/handler.h"
#include "live/layout.h"
#include "tree/tree.h"

/* This says what a live file is to hold. */
typedef struct inp_live_plan {
    const inp_tree *tree;       /* This must outlast the live file. */
    pid_t pid;                  /* This is 0 if readers would not know the process by its id. */
    inprof_text packed_process; /* This describes the process, as a chunk does. */
    size_t ring_capacity;       /* Each ring has this many bytes. */
} inp_live_plan;

/* This is the memory, and the file if there is one. */
typedef struct inp_live_file {
    inp_live_header *header; /* This begins the memory, which is not mapped from the file. */
    const inp_tree *tree;
    inp_mirror mirror;
    bool exists; /* A file was made, and has not been retired. */
    ino_t inode; /* This tells the file from another of the same name. */
} inp_live_file;

/* Makes the memory without a file. It returns false if there is none to be had. */
bool inp_live_init(inp_live_file *live, const inp_live_plan *plan);

/* Makes a file with all that the memory holds, in place of whatever has that name. Samples may be
 * taken meanwhile. If it fails, errno is ENOTSUP for a file system that does not serve, ENOSPC for
 * too little room, ENOSYS if the kernel will not copy to it, or any other. */
bool inp_live_create_file(inp_live_file *live, const char *path);

/* Tells whether the file still follows the memory. `found` is what has its name, or NULL if that
 * cannot be known. */
bool inp_live_is_intact(const inp_live_file *live, const struct stat *found);

/* Lets go of the file, and marks it as one that holds nothing, wherever it has been moved. It
 * removes whatever has its name, which a reader would take for it. */
void inp_live_retire(inp_live_file *live, const char *path);

/* Tells readers how far the recording has got. */
void inp_live_publish(inp_live_file *live, const inp_checkpoint *checkpoint);

/* Frees the memory, and leaves the file as it is. No thread may be using the sampler. */
void inp_live_free(inp_live_file *live);

#endif
