/* Whose samples a file holds, as its `process` map tells. Context: anywhere but a signal handler.
 */
#ifndef INP_RECORDING_PROVENANCE_H
#define INP_RECORDING_PROVENANCE_H

#include "base/table.h"
#include "recording/msgpack/unpack.h"

/* This is who wrote a chunk. What the map leaves out is 0, as the last four are in exports. */
typedef struct inp_provenance {
    uint64_t id, parent;
    int64_t pid, start;
    uint64_t tree;      /* This is the id of the tree's root process. */
    uint64_t pid_space; /* The pid has its meaning in this space: see os/pid_space.h. */
    uint64_t birth;     /* This tells the process from a later one with its pid. */
    int64_t boot_time;  /* The steady clock counts from this: see os/capture/steady_clock.h. */
} inp_provenance;

/* A process's id shares these bits with its tree's, so that the names of files rule out nearly all
 * of other trees' in a shared directory. */
#define INP_TREE_BITS (UINT64_C(0xfff) << 52)

/* Makes the id of a tree's process from a random number. */
static inline uint64_t inp_id_within(uint64_t tree, uint64_t random) {
    return (tree & INP_TREE_BITS) | (random & ~INP_TREE_BITS);
}

/* This is an id as the format writes it. */
typedef struct inp_id_text {
    char text[17];
} inp_id_text;

/* Returns the 16 hex digits of an id. */
inp_id_text inp_id_text_of(uint64_t id);

/* Returns the id that the text spells, or 0 if it is not one that a sampler writes. */
uint64_t inp_id_parse(inprof_text text);

/* Returns whether a table of ids, as texts, has this one. */
bool inp_id_is_in(const inp_table *ids, uint64_t id);

/* Returns the count under that key, or 0 if `map` is none or has none. */
static inline uint64_t inp_count_in(const msgpack_object *map, const char *key) {
    const msgpack_object *value =
        map && map->type == MSGPACK_OBJECT_MAP ? inp_unpack_field(map, key) : NULL;
    int64_t count;
    return value && inp_unpack_integer(value, 0, INT64_MAX, &count) ? (uint64_t)count : 0;
}

/* Reads a `process` map. */
inp_provenance inp_provenance_of(const msgpack_object *process);

#endif
