/* Looks the tags up in a contextvars.Context. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_CONTEXT_H
#define INP_PYTHON_CAPTURE_CONTEXT_H

#include "capture/copies.h"

/* Gives the context's tags, or NULL if there are none. It returns false if the context, which may
 * be 0, is half built. */
bool inp_context_tags(inp_copies *from, uintptr_t context, inprof_tags **tags);

#endif
