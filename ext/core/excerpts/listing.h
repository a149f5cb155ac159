/* One of a profile's source files: as it was given to the profile, or else from disk. A profile can
 * name any path, so a file is opened only if it may be code, and the profile's users could open it.
 * It has no lines if the profile knows that another revision ran.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXCERPTS_LISTING_H
#define INP_EXCERPTS_LISTING_H

#include "profile/model.h"
#include "source/outline.h"

typedef struct inp_listing {
    inp_lines text;
    inp_syntax syntax;
    inp_outline outline;
    const char *problem;  /* why there are no lines, such as "is missing"; or NULL */
    bool is_given;        /* by the process that ran it, so that it needs no proof */
    bool is_recognised;   /* by its hash, as what every process ran */
    bool is_newer;        /* than the profile, and not recognised */
    bool is_private;      /* its mode keeps others from reading it */
    bool shows_top_level; /* its caller may set this, for context around top-level lines too */
} inp_listing;

/* `file` is one of the profile's strings. False if memory ran out. Free it either way. */
bool inp_listing_read(const inprof_profile *profile, uint32_t file, inp_listing *listing);
void inp_listing_free(inp_listing *listing);

#endif
