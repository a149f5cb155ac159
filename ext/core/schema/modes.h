/* The modes, each of which is one way of measuring. A session has a set of them.
 * Context: inp_mode_set_has anywhere; the rest anywhere but a signal handler. */
#ifndef INP_SCHEMA_MODES_H
#define INP_SCHEMA_MODES_H

#include "inprof/runtime.h"

/* This is a set of modes, with one bit for each. It has every mode that its members include. */
typedef uint32_t inp_mode_set;

/* This is the bit of one mode. */
#define INP_MODE_BIT(mode) ((inp_mode_set)1 << (mode))

/* The option `all` gives this, which stands for every mode that the host can have. */
#define INP_EVERY_MODE UINT32_MAX

/* This is one row of the table of modes. A mode's sample types name it in their own rows. */
typedef struct inp_mode_info {
    const char *name;
    inp_mode_set includes; /* The mode does all that these others do. */
    size_t ring_size;      /* A thread's ring needs this many bytes for the mode's bursts. */
} inp_mode_info;

/* This is the table of modes. */
extern const inp_mode_info inp_mode_infos[INPROF_MODE_COUNT];

/* This says in words what inp_mode_set_parse accepts. */
extern const char inp_mode_choices[];

/* Returns whether a set has the mode. */
static inline bool inp_mode_set_has(inp_mode_set modes, inprof_mode mode) {
    return (modes & INP_MODE_BIT(mode)) != 0;
}

/* Returns the set of a mode and those that it includes. */
inp_mode_set inp_mode_set_of(inprof_mode mode);

/* Reads names between commas, in any order. Spaces and repeated names do no harm. Returns false if
 * a name is unknown or empty. */
bool inp_mode_set_parse(inprof_text text, inp_mode_set *modes);

/* Returns the shortest text that parses to the set, such as "wall,alloc". It lasts for ever. */
const char *inp_mode_set_name(inp_mode_set modes);

#endif
