/* The lines that a view may show of one function: see "Source" in docs/names.md.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXCERPTS_EXCERPT_H
#define INP_EXCERPTS_EXCERPT_H

#include "excerpts/listing.h"

/* An excerpt is a selection of a file's lines. A zeroed excerpt is empty. */
typedef struct inp_excerpt {
    inp_buffer numbers; /* This has the lines' numbers as uint32_t, in rising order. */
    inp_lines text;     /* This has a line for each number. */
    const char *notice; /* This is a warning that follows the words "the source file", or NULL. */
} inp_excerpt;

/* Chooses the lines to show of a function. `sampled` has its sampled lines as uint32_t, in rising
 * order. Returns false if memory ran out. Free the excerpt either way. */
bool inp_excerpt_make(inp_excerpt *excerpt, const inp_listing *listing,
                      const inprof_profile *profile, uint32_t function, const inp_buffer *sampled);

/* Frees the excerpt's memory. */
void inp_excerpt_free(inp_excerpt *excerpt);

#endif
