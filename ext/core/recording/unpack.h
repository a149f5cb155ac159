/* Unpacks MessagePack that nobody vouches for. Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_UNPACK_H
#define INP_RECORDING_UNPACK_H

#include <msgpack.h>

#include "inprof/common.h"

typedef enum inp_unpack_status {
    INP_UNPACK_DONE,
    INP_UNPACK_REFUSED, /* not exactly one value, or too large, or nested too deeply */
    INP_UNPACK_NO_MEMORY
} inp_unpack_status;

/* A value that has been unpacked. All zeroes is an empty one. */
typedef struct inp_unpacked {
    msgpack_object data;
    msgpack_object *room; /* It holds what the arrays and maps in `data` point to. */
} inp_unpacked;

/* This replaces what `out` held. The caller frees `out` either way, and it borrows from `bytes`. */
inp_unpack_status inp_unpack(inprof_text bytes, inp_unpacked *out);

/* This leaves it empty. */
void inp_unpacked_free(inp_unpacked *unpacked);

/* NULL if the map has no such key. */
const msgpack_object *inp_unpack_field(const msgpack_object *map, const char *key);

/* False if the value is of another type, or out of range. */
static inline bool inp_unpack_integer(const msgpack_object *value, int64_t least, int64_t most,
                                      int64_t *out) {
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX)
        *out = (int64_t)value->via.u64;
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *out = value->via.i64;
    else
        return false;
    return *out >= least && *out <= most;
}

static inline bool inp_unpack_text(const msgpack_object *value, inprof_text *out) {
    if (value->type != MSGPACK_OBJECT_STR) return false;
    *out = (inprof_text){value->via.str.ptr, value->via.str.size};
    return true;
}

/* The items of an array that has at least `least` of them, or NULL. */
static inline const msgpack_object *inp_unpack_row(const msgpack_object *value, uint32_t least) {
    bool fits = value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size >= least;
    return fits ? value->via.array.ptr : NULL;
}

#endif
