/* Unpacks MessagePack from untrusted files. Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_MSGPACK_UNPACK_H
#define INP_RECORDING_MSGPACK_UNPACK_H

#include <msgpack.h>

#include "inprof/common.h"

/* These are the results of unpacking. */
typedef enum inp_unpack_status {
    INP_UNPACK_DONE,
    INP_UNPACK_REFUSED, /* The bytes are not exactly one value, or it is too large or too deep. */
    INP_UNPACK_NO_MEMORY
} inp_unpack_status;

/* This is a value that has been unpacked. A zeroed one is empty. */
typedef struct inp_unpacked {
    msgpack_object data;
    msgpack_object *items; /* The arrays and maps in `data` point into this allocation. */
} inp_unpacked;

/* Replaces what `out` held with the value in `bytes`, from which it borrows its texts. The caller
 * frees `out`, whatever the result. */
inp_unpack_status inp_unpack(inprof_text bytes, inp_unpacked *out);

/* Frees what it holds, and leaves it empty. */
void inp_unpacked_free(inp_unpacked *unpacked);

/* Unpacks without allocating. Returns false unless the bytes are one value that holds no others. */
bool inp_unpack_scalar(inprof_text bytes, msgpack_object *out);

/* Returns the size of the first value in `bytes`, or 0 if that is cut short or would be refused. */
size_t inp_unpack_value_size(inprof_text bytes);

/* Returns the bytes after the head of a map, and sets `*count` to the number of its fields. The
 * result is empty unless `bytes` begins with a map. */
inprof_text inp_unpack_map_fields(inprof_text bytes, uint32_t *count);

/* Returns the value under that key, or NULL if the map has none. */
const msgpack_object *inp_unpack_field(const msgpack_object *map, const char *key);

/* Returns false if the value is no integer, or is out of range. */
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

/* Returns the integer that is packed in the 9 bytes at `packed`. */
static inline uint64_t inp_unpack_fixed_uint64(const char *packed) {
    uint64_t value = 0;
    for (size_t i = 1; i <= sizeof value; i++)
        value = value << 8 | (unsigned char)packed[i];
    return value;
}

/* Returns false if the value is no string. */
static inline bool inp_unpack_text(const msgpack_object *value, inprof_text *out) {
    if (value->type != MSGPACK_OBJECT_STR) return false;
    *out = (inprof_text){value->via.str.ptr, value->via.str.size};
    return true;
}

/* Returns the items of an array that has at least `least` of them, or else NULL. */
static inline const msgpack_object *inp_unpack_row(const msgpack_object *value, uint32_t least) {
    bool fits = value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size >= least;
    return fits ? value->via.array.ptr : NULL;
}

#endif
