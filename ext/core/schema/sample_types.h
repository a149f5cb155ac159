/* The types of sample that a profile can hold. Context: any. */
#ifndef INP_SCHEMA_SAMPLE_TYPES_H
#define INP_SCHEMA_SAMPLE_TYPES_H

#include "inprof/common.h"

typedef enum inp_sample_type {
    INP_TYPE_SAMPLES,
    INP_TYPE_CPU,
    INP_TYPE_WALL,
    INP_TYPE_AWAIT,
    INP_TYPE_ALLOC_OBJECTS,
    INP_TYPE_ALLOC_SPACE,
    INP_TYPE_COUNT
} inp_sample_type;

typedef struct inp_type_info {
    const char *name; /* this and `unit` are as in pprof files */
    const char *unit;
    const char *title;
} inp_type_info;

extern const inp_type_info inp_type_infos[INP_TYPE_COUNT];

typedef struct inp_values {
    int64_t of[INP_TYPE_COUNT];
} inp_values;

/* A set of columns. */
typedef uint32_t inp_type_set;

#define INP_TYPE_BIT(column) ((inp_type_set)1 << (column))
#define INP_CPU_TYPES (INP_TYPE_BIT(INP_TYPE_SAMPLES) | INP_TYPE_BIT(INP_TYPE_CPU))

#define INP_WALL_TYPES (INP_CPU_TYPES | INP_TYPE_BIT(INP_TYPE_WALL) | INP_TYPE_BIT(INP_TYPE_AWAIT))
#define INP_OBJECT_TYPES (INP_TYPE_BIT(INP_TYPE_SAMPLES) | INP_TYPE_BIT(INP_TYPE_ALLOC_OBJECTS))
#define INP_ALLOC_TYPES (INP_OBJECT_TYPES | INP_TYPE_BIT(INP_TYPE_ALLOC_SPACE))

static inline bool inp_type_set_have(inp_type_set columns, inp_sample_type column) {
    return (columns & INP_TYPE_BIT(column)) != 0;
}

static inline bool inp_type_is_allocation(inp_sample_type column) {
    return column >= INP_TYPE_ALLOC_OBJECTS;
}

/* The one that views show, unless another is asked for. */
inp_sample_type inp_type_set_main(inp_type_set columns);

/* Those in which two profiles can be added or compared: none, if they measure different things. */
inp_type_set inp_type_set_shared(inp_type_set a, inp_type_set b);

#endif
