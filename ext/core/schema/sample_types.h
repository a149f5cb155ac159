/* The types of sample that a profile can hold. Context: any. */
#ifndef INP_SCHEMA_SAMPLE_TYPES_H
#define INP_SCHEMA_SAMPLE_TYPES_H

#include "inprof/common.h"

typedef enum inp_column {
    INP_COLUMN_SAMPLES,
    INP_COLUMN_CPU,
    INP_COLUMN_WALL,
    INP_COLUMN_AWAIT,
    INP_COLUMN_ALLOC_OBJECTS,
    INP_COLUMN_ALLOC_SPACE,
    INP_COLUMN_COUNT
} inp_column;

typedef struct inp_column_type {
    const char *name; /* this and `unit` are as in pprof files */
    const char *unit;
    const char *title;
} inp_column_type;

extern const inp_column_type inp_column_types[INP_COLUMN_COUNT];

typedef struct inp_values {
    int64_t of[INP_COLUMN_COUNT];
} inp_values;

/* A set of columns. */
typedef uint32_t inp_columns;

#define INP_COLUMN_BIT(column) ((inp_columns)1 << (column))
#define INP_CPU_COLUMNS (INP_COLUMN_BIT(INP_COLUMN_SAMPLES) | INP_COLUMN_BIT(INP_COLUMN_CPU))

#define INP_WALL_COLUMNS                                                                           \
    (INP_CPU_COLUMNS | INP_COLUMN_BIT(INP_COLUMN_WALL) | INP_COLUMN_BIT(INP_COLUMN_AWAIT))
#define INP_OBJECT_COLUMNS                                                                         \
    (INP_COLUMN_BIT(INP_COLUMN_SAMPLES) | INP_COLUMN_BIT(INP_COLUMN_ALLOC_OBJECTS))
#define INP_ALLOC_COLUMNS (INP_OBJECT_COLUMNS | INP_COLUMN_BIT(INP_COLUMN_ALLOC_SPACE))

static inline bool inp_columns_have(inp_columns columns, inp_column column) {
    return (columns & INP_COLUMN_BIT(column)) != 0;
}

static inline bool inp_column_is_allocation(inp_column column) {
    return column >= INP_COLUMN_ALLOC_OBJECTS;
}

/* The one that views show, unless another is asked for. */
inp_column inp_columns_main(inp_columns columns);

/* Those in which two profiles can be added or compared: none, if they measure different things. */
inp_columns inp_columns_shared(inp_columns a, inp_columns b);

#endif
