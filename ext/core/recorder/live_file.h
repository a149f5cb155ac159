/* The memory that holds the rings and the name log, and the file in which a copy of it outlives the
 * process. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_RECORDER_LIVE_FILE_H
#define INP_RECORDER_LIVE_FILE_H

#include <sys/stat.h>

#include "capture/handler.h"
#include "live/layout.h"
#include "tree/tree.h"

typedef struct inp_live_plan {
    const inp_tree *tree; /* it must outlast the live file */
    pid_t pid;
    inprof_text packed_process;
    size_t ring_capacity;
} inp_live_plan;

typedef struct inp_live_file {
    inp_live_header *header; /* in ordinary memory, with all that follows it */
    const inp_tree *tree;
    inp_mirror mirror;
    bool exists; /* a file was made, and has not been retired */
    ino_t inode;
} inp_live_file;

/* Makes the memory alone. False if there is none. */
bool inp_live_init(inp_live_file *live, const inp_live_plan *plan);

/* Makes a file with all that the memory holds, in place of whatever has that name. Samples may be
 * taken meanwhile. If it fails, errno is ENOTSUP for a file system that does not serve, ENOSPC for
 * too little room, ENOSYS if the kernel will not copy to it, or any other. */
bool inp_live_create_file(inp_live_file *live, const char *path);

/* Whether the file still follows the memory. `found` is what has its name, or NULL if that cannot
 * be known. */
bool inp_live_is_intact(const inp_live_file *live, const struct stat *found);

/* Lets go of the file, and marks it as one that holds nothing, wherever it has been moved. It
 * removes whatever has its name, which a reader would take for it. */
void inp_live_retire(inp_live_file *live, const char *path);

/* Tells readers how far the recording has got. */
void inp_live_publish(inp_live_file *live, const inp_checkpoint *checkpoint);

/* Leaves the file as it is. No handler may be running. */
void inp_live_free(inp_live_file *live);

#endif
