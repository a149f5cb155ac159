/* All of a pprof message but its samples: the strings and frames that those refer to, and what
 * their values mean. Damage is warned of through the import.
 * Context: anywhere but a signal handler. Running out of memory sets the profile's `failed`. */
#ifndef INP_FORMATS_PPROF_TABLES_H
#define INP_FORMATS_PPROF_TABLES_H

#include "formats/import.h"
#include "io/input_limits.h"

/* A part of the message. It joins the profile only when a sample uses it. */
typedef struct inp_pprof_entry {
    uint32_t offset, size;
    uint32_t index; /* INP_NO_INDEX until then; of a location, its first in `frames` */
    uint32_t frame_count;
} inp_pprof_entry;

typedef struct inp_pprof_table {
    inp_table ids; /* numbered as the entries; empty for strings */
    inp_buffer entries;
} inp_pprof_table;

/* Set `import` and `message`, and zero the rest. */
typedef struct inp_pprof {
    inp_import *import;
    inprof_text message; /* indexing shortens it to the part that is well formed */
    inp_pprof_table strings, mappings, locations, functions;
    inp_buffer frames; /* inp_node, without callers */
    inprof_text types[INP_MOST_PPROF_TYPES], period_type;
    size_t type_count;
    uint64_t time, duration, period, default_type;
    bool is_cut;
} inp_pprof;

/* Whether a file that begins so is a pprof message. */
bool inp_pprof_begins(inprof_text head);

bool inp_pprof_index(inp_pprof *file, inprof_error *error);
void inp_pprof_free(inp_pprof *file);

/* `place` is in the message. */
void inp_pprof_damage(inp_pprof *file, const char *place, const char *what);

/* Empty if there is no such string. */
inprof_text inp_pprof_text(const inp_pprof *file, uint64_t number);

/* The profile's index for it. `place` is what refers to it. */
uint32_t inp_pprof_string(inp_pprof *file, uint64_t number, const char *place);

/* `caller` with the frames of a location at its leaf. Adds their number to `depth`, and returns
 * early if that passes INP_PROFILE_MOST_FRAMES. */
uint32_t inp_pprof_push(inp_pprof *file, uint32_t caller, uint64_t location, const char *place,
                        size_t *depth);

#endif
