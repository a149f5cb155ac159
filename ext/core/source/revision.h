/* What a process could tell of a source file whose code it ran. Context: any. */
#ifndef INP_SOURCE_REVISION_H
#define INP_SOURCE_REVISION_H

#include <stdint.h>

/* A revision is a hash from source/hash.h, or a negative INP_REVISION_ value. */
typedef int64_t inp_revision;

/* These values say why there is no hash. Recordings hold them, so they must not change. */
enum {
    INP_REVISION_UNKNOWN = -1,  /* The file was not read. */
    INP_REVISION_REPLACED = -2, /* It changed after it was loaded, and before it could be read. */
    INP_REVISION_SEVERAL = -3   /* It ran in more than one revision. */
};

#endif
