/* Finds a sampled file on disk, and hashes it if it is still what the runtime loaded.
 * Context: a thread that nothing waits for, since a disk may take any time. It does not call
 * malloc, which would give that thread an arena. */
#ifndef INP_RECORDER_HASHING_INSPECTION_H
#define INP_RECORDER_HASHING_INSPECTION_H

#include "recorder/hashing/loads.h"
#include "source/revision.h"

/* This is one file to inspect, and what was found. */
typedef struct inp_inspection {
    char *name;    /* The frames have it for their file. */
    inp_load load; /* This is what is known of the load that the samples ran. */
    char *path;    /* Unless it is NULL, its PATH_MAX bytes get the file's real path, or "". */
    inp_revision revision; /* This is the hash of the file, or says why there is none. */
} inp_inspection;

/* Lets the children that are forked from here on share their hashes, so that of many workers only
 * one reads each file. Any thread may call it, and only the first call counts. */
void inp_inspection_share_hashes(void);

/* Tells whether a reader needs a `path` to find the file or to tell where it lies. */
bool inp_inspection_needs_path(const inp_inspection *inspection);

/* Fills in `path` and `revision`. */
void inp_inspect(inp_inspection *inspection);

#endif
