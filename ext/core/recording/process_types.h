/* What a chunk's `process` map says of its modes and sample types.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_PROCESS_TYPES_H
#define INP_RECORDING_PROCESS_TYPES_H

#include "recording/msgpack/unpack.h"
#include "schema/sample_types.h"

/* This is the `mode` of a process that was read from another format. */
#define INP_IMPORT_MODE "import"

/* A process may list at most this many types. */
enum { INP_MOST_LISTED_TYPES = 64 };

/* This tells how to read or write the amounts in a process's rows. */
typedef struct inp_process_types {
    bool is_import;
    inp_mode_set modes;         /* It is empty for an import, and if a mode is unknown. */
    inp_type_set set;           /* The process has these types. */
    inp_sample_type main_count; /* Its `gaps`, `count` and counters are samples of this type. */
    uint32_t listed_count;
    uint8_t listed[INP_MOST_LISTED_TYPES]; /* A row has amounts of these, known or not, in order. */
} inp_process_types;

/* Reads the keys `mode` and `types` of a map. Returns false if they are malformed. */
bool inp_process_types_read(const msgpack_object *map, inp_process_types *types);

/* Returns whether this release knows the process's modes, and so can read its rows. */
static inline bool inp_process_types_are_known(const inp_process_types *types) {
    return types->is_import || types->modes;
}

#endif
