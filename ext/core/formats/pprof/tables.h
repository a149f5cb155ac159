/* All of a pprof message but its samples: the strings and frames that those refer to, and what
 * their values mean. Damage is warned of through the import.
 * Context: anywhere but a signal handler. Running out of memory sets the profile's `failed`. */
#ifndef INP_FORMATS_PPROF_TABLES_H
#define INP_FORMATS_PPROF_TABLES_H

#include "formats/import.h"
#include "io/input_limits.h"

/* This is a part of the message. It joins the profile only when a sample uses it. */
typedef struct inp_pprof_entry {
    uint32_t offset, size;
    uint32_t index; /* It is INP_NO_INDEX until then. A location's is its first in `frames`. */
    uint32_t frame_count;
} inp_pprof_entry;

/* This holds the entries of one kind. */
typedef struct inp_pprof_table {
    inp_table ids; /* Each id has the index of its entry. Strings have none. */
    inp_buffer entries;
} inp_pprof_table;

/* This is a message that is being read. Set `import` and `message`, and zero the rest. */
typedef struct inp_pprof {
    inp_import *import;
    inprof_text message; /* Indexing shortens it to the part that is well formed. */
    inp_pprof_table strings, mappings, locations, functions;
    inp_buffer frames; /* Each is an inp_node without its caller. */
    inprof_text types[INP_MOST_PPROF_TYPES], period_type;
    size_t type_count;
    uint64_t time, duration, period, default_type;
    bool is_cut;
} inp_pprof;

/* Returns whether a file that begins so is a pprof message. */
bool inp_pprof_begins(inprof_text head);

/* Finds the entries, types and times of the message. Fails if it cannot be read. */
bool inp_pprof_index(inp_pprof *file, inprof_error *error);

/* Frees the tables. */
void inp_pprof_free(inp_pprof *file);

/* Warns of damage at `place`, which points into the message. */
void inp_pprof_damage(inp_pprof *file, const char *place, const char *what);

/* Returns the text of a string, which is empty if there is no such string. */
inprof_text inp_pprof_text(const inp_pprof *file, uint64_t number);

/* Returns the profile's index for a string. `place` is what refers to it. */
uint32_t inp_pprof_string(inp_pprof *file, uint64_t number, const char *place);

/* Returns `caller` with the frames of a location at its leaf. Adds their number to `depth`, and
 * returns early if that passes INP_PROFILE_MOST_FRAMES. */
uint32_t inp_pprof_push(inp_pprof *file, uint32_t caller, uint64_t location, const char *place,
                        size_t *depth);

#endif
