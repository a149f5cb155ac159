/* One version's column of offsets.h. It needs no Python.h. Context: any. */
#ifndef INP_PYTHON_LAYOUT_H
#define INP_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#include "offsets.h"

/* This has one field for each row of offsets.h. */
typedef struct inp_layout {
#define INP_DECLARE(name, ...) uint16_t name;
    INP_PYTHON_OFFSETS(INP_DECLARE)
#undef INP_DECLARE
} inp_layout;

/* Gives a version's offsets. It returns false for one that has no column. */
bool inp_layout_for(int minor, bool free_threaded, inp_layout *layout);

/* Returns the first field on which `debug_offsets`, the interpreter's _Py_DebugOffsets, disagrees.
 * It returns NULL if there is none, or if the version is too old to have them. */
const char *inp_layout_disagreement(const inp_layout *layout, const void *debug_offsets);

#endif
