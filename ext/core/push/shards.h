/* The shards of a request. A request's samples are divided into 64 shards, so that a request which
 * is too large can go in pieces, and one bit for each shard can tell what has been sent. Context:
 * anywhere. */
#ifndef INP_PUSH_SHARDS_H
#define INP_PUSH_SHARDS_H

#include <stdbool.h>
#include <stdint.h>

/* A request that has been halved this many times is sent one shard at a time. */
enum { INP_MOST_HALVINGS = 6 };

/* Each request has this many shards, some of which may be empty. */
enum { INP_SHARD_COUNT = 1 << INP_MOST_HALVINGS };

/* This is the set of all of a request's shards. */
#define INP_ALL_SHARDS UINT64_MAX

/* Returns whether `shards` have the sample with that index, in a request of `count` samples. */
static inline bool inp_shards_have(uint64_t shards, uint64_t index, uint64_t count) {
    return shards >> (index * INP_SHARD_COUNT / count % INP_SHARD_COUNT) & 1;
}

/* Returns the shards to send next, of a request that has been halved that many times. `unsent` must
 * not be empty. */
static inline uint64_t inp_shards_next(uint64_t unsent, uint64_t halvings) {
    if (halvings == 0) return unsent;
    unsigned width = INP_SHARD_COUNT >> halvings;
    unsigned first = (unsigned)__builtin_ctzll(unsent) / width * width;
    return unsent & ((UINT64_C(1) << width) - 1) << first;
}

#endif
