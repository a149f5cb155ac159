/* The lines of one of a profile's source files: as they were given to it, or else from disk.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_LISTING_H
#define INP_PROFILE_LISTING_H

#include "profile/model.h"

#define INP_FILE_OF_LINELESS_KERNEL "<compiled by Numba>"

typedef struct inp_listing {
    inp_buffer text;     /* valid UTF-8, without the ends of lines */
    inp_buffer ends;     /* size_t: where each line ends */
    const char *problem; /* why there are no lines, such as "is missing"; or NULL */
    bool is_newer;       /* than the profile */
} inp_listing;

/* `file` is one of the profile's strings. False if memory ran out. Free it either way. */
bool inp_listing_read(const inprof_profile *profile, uint32_t file, inp_listing *listing);
void inp_listing_free(inp_listing *listing);

static inline uint32_t inp_listing_size(const inp_listing *listing) {
    return (uint32_t)INP_COUNT(listing->ends, size_t);
}

/* Lines count from 1. One that does not exist is empty. */
inprof_text inp_listing_line(const inp_listing *listing, uint32_t line);

/* What a reader must know of this source for `function`, whose last sampled line is `last_line`,
 * to follow the words "the source file". NULL if all is well. */
const char *inp_listing_doubt(const inp_listing *listing, const inprof_profile *profile,
                              uint32_t function, uint32_t last_line);

#endif
