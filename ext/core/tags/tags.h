/* Tag sets: most of their interface is in the public headers.
 * Context: anywhere but a signal handler. */
#ifndef INP_TAGS_TAGS_H
#define INP_TAGS_TAGS_H

#include "live/capture/tag_set.h"

/* Since the process began. */
extern _Atomic uint64_t inp_tags_dropped;
extern _Atomic uint64_t inp_tags_cut;

/* Gives the block that a link of a chain stands for. The outermost link is the block itself. */
static inline inprof_tags *inp_tags_block_of(inprof_tags *link) {
    return link->block ? link->block : link;
}

/* `inner` over `outer`, with no links and one reference. NULL if memory ran out. */
inprof_tags *inp_tags_merge(const inprof_tags *outer, const inprof_tags *inner);

#endif
