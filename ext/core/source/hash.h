/* The hash by which a source file is known: see "Source files" in docs/format.md. Recordings hold
 * these, so it must not change. Context: anywhere but a signal handler; nothing here allocates. */
#ifndef INP_SOURCE_HASH_H
#define INP_SOURCE_HASH_H

#include "inprof/common.h"

/* A file that is larger than this is neither hashed nor shown. */
enum { INP_MOST_SOURCE_BYTES = 16 * 1024 * 1024 };

/* Returns the hash of a file's content, which ignores a byte order mark and the kind of line ends.
 * Whoever can guess the rest of a short file could test guesses at a password in it against its
 * hash. So the hash of a short file leaves out the strings that may be credentials, and all strings
 * if the file `is_private`. */
uint32_t inp_source_hash(inprof_text content, bool is_private);

#endif
