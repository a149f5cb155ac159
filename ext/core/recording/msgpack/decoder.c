#include "recording/msgpack/decoder.h"

#include <assert.h>
#include <msgpack/unpack_define.h>

/* The decoder carries this: the first item that no container has taken. */
typedef msgpack_object *cursor;

/* The decoder calls each on_NAME below. A result of 0 lets it go on. */
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_func(result, name) static inline result decoder##name
#define msgpack_unpack_struct(name) struct decoder##name
#define msgpack_unpack_object msgpack_object
#define msgpack_unpack_user cursor

/* This defines the callback for a value that holds no others, from its parameters and its fields.
 */
#define LEAF(callback, parameters, ...)                                                            \
    static int callback parameters {                                                               \
        (void)free_item;                                                                           \
        *out = (msgpack_object){__VA_ARGS__};                                                      \
        return 0;                                                                                  \
    }

#define CONSTANT(name, ...) LEAF(on_##name, (cursor * free_item, msgpack_object * out), __VA_ARGS__)
#define NUMBER(name, type, ...)                                                                    \
    LEAF(on_##name, (cursor * free_item, type value, msgpack_object * out), __VA_ARGS__)

/* The sign of the value decides its type, whichever way it was packed. */
#define INTEGERS(bits)                                                                             \
    NUMBER(uint##bits, uint64_t, MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = value)                \
    NUMBER(int##bits, int64_t,                                                                     \
           value < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER,          \
           .via.i64 = value)

#define BYTES(name, ...)                                                                           \
    LEAF(on_##name,                                                                                \
         (cursor * free_item, const char *whole __attribute__((unused)), const char *start,        \
          uint32_t size, msgpack_object *out),                                                     \
         __VA_ARGS__)

CONSTANT(nil, .type = MSGPACK_OBJECT_NIL)
CONSTANT(false, MSGPACK_OBJECT_BOOLEAN, .via.boolean = false)
CONSTANT(true, MSGPACK_OBJECT_BOOLEAN, .via.boolean = true)
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
NUMBER(float, double, MSGPACK_OBJECT_FLOAT32, .via.f64 = value)
NUMBER(double, double, MSGPACK_OBJECT_FLOAT64, .via.f64 = value)
BYTES(str, MSGPACK_OBJECT_STR, .via.str = {size, start})
BYTES(bin, MSGPACK_OBJECT_BIN, .via.bin = {size, start})
BYTES(ext, MSGPACK_OBJECT_EXT, .via.ext = {(int8_t)*start, size - 1, start + 1})

static msgpack_object on_root(cursor *free_item) {
    (void)free_item;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static int on_array(cursor *free_item, uint32_t size, msgpack_object *out) {
    *out = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array.ptr = *free_item};
    *free_item += size;
    return 0;
}

static int on_array_item(cursor *free_item, msgpack_object *array, msgpack_object item) {
    (void)free_item;
    array->via.array.ptr[array->via.array.size++] = item;
    return 0;
}

static int on_map(cursor *free_item, uint32_t size, msgpack_object *out) {
    static_assert(sizeof(msgpack_object_kv) == 2 * sizeof **free_item, "a field takes two items");
    *out = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map.ptr = (msgpack_object_kv *)*free_item};
    *free_item += 2 * (size_t)size;
    return 0;
}

static int on_map_item(cursor *free_item, msgpack_object *map, msgpack_object key,
                       msgpack_object value) {
    (void)free_item;
    map->via.map.ptr[map->via.map.size++] = (msgpack_object_kv){key, value};
    return 0;
}

#include <msgpack/unpack_template.h>

bool inp_unpack_objects(inprof_text bytes, msgpack_object *root, msgpack_object *free_item) {
    struct decoder_context decoder = {.user = free_item};
    decoder_init(&decoder);
    size_t at = 0;
    bool is_whole = decoder_execute(&decoder, bytes.data, bytes.size, &at) > 0;
    *root = decoder_data(&decoder);
    return is_whole;
}
