/* The lines that a view may show of one function: see "Source" in docs/names.md.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXCERPTS_EXCERPT_H
#define INP_EXCERPTS_EXCERPT_H

#include "excerpts/listing.h"

/* A zeroed one is empty. */
typedef struct inp_excerpt {
    inp_buffer numbers; /* uint32_t, in rising order */
    inp_lines text;     /* a line for each of those */
    const char
        *notice; /* what a reader must know, to follow the words "the source file"; or NULL */
} inp_excerpt;

/* `sampled` has the function's lines as uint32_t, in rising order. Returns false if memory ran out.
 * Free the excerpt either way. */
bool inp_excerpt_make(inp_excerpt *excerpt, const inp_listing *listing,
                      const inprof_profile *profile, uint32_t function, const inp_buffer *sampled);
void inp_excerpt_free(inp_excerpt *excerpt);

#endif
