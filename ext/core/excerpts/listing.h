/* One of a profile's source files: as it was given to the profile, or else from disk. A profile can
 * name any path, so a file is opened only if it may be code, and the profile's users could open it.
 * It has no lines if the profile knows that another revision ran.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXCERPTS_LISTING_H
#define INP_EXCERPTS_LISTING_H

#include "profile/model.h"
#include "source/outline.h"

/* A listing is a source file's lines, and what is known of where they came from. */
typedef struct inp_listing {
    inp_lines text;
    inp_syntax syntax;
    inp_outline outline;
    const char *problem;  /* This says why there are no lines, as "is missing" does, or is NULL. */
    bool is_given;        /* The process that ran it supplied the text, so it needs no proof. */
    bool is_recognised;   /* Its hash shows that it is what every process ran. */
    bool is_newer;        /* It is newer than the profile, and is not recognised. */
    bool is_private;      /* Its permissions keep other users from reading it. */
    bool shows_top_level; /* A caller sets this to get context around top-level lines too. */
} inp_listing;

/* Reads the file whose path is the profile's string `file`. Returns false if memory ran out. Free
 * the listing either way. */
bool inp_listing_read(const inprof_profile *profile, uint32_t file, inp_listing *listing);

/* Frees the listing's memory. */
void inp_listing_free(inp_listing *listing);

#endif
