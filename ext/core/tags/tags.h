/* Tag sets. The public headers declare most of their functions.
 * Context: anywhere but a signal handler. */
#ifndef INP_TAGS_TAGS_H
#define INP_TAGS_TAGS_H

#include "live/capture/tag_set.h"

/* This counts the tags that have been dropped since the process began. */
extern _Atomic uint64_t inp_tags_dropped;

/* This counts the keys and values that have been cut short since the process began. */
extern _Atomic uint64_t inp_tags_cut;

/* Returns the block that a link of a chain stands for. The outermost link is the block itself. */
static inline inprof_tags *inp_tags_block_of(inprof_tags *link) {
    return link->block ? link->block : link;
}

/* Returns a set of `inner` over `outer`, with no links and one reference, or NULL if memory ran
 * out. */
inprof_tags *inp_tags_merge(const inprof_tags *outer, const inprof_tags *inner);

#endif
