#include "schema/sample_types.h"

const inp_column_type inp_column_types[INP_COLUMN_COUNT] = {
    [INP_COLUMN_SAMPLES] = {"samples", "count", "samples"},
    [INP_COLUMN_CPU] = {"cpu", "nanoseconds", "CPU time"},
    [INP_COLUMN_WALL] = {"wall", "nanoseconds", "wall time"},
    [INP_COLUMN_AWAIT] = {"await", "nanoseconds", "await time"},
    [INP_COLUMN_ALLOC_OBJECTS] = {"alloc_objects", "count", "allocations"},
    [INP_COLUMN_ALLOC_SPACE] = {"alloc_space", "bytes", "allocated bytes"},
};

inp_column inp_columns_main(inp_columns columns) {
    if (inp_columns_have(columns, INP_COLUMN_WALL)) return INP_COLUMN_WALL;
    inp_column column = INP_COLUMN_COUNT - 1;
    while (column > INP_COLUMN_SAMPLES && !inp_columns_have(columns, column))
        column--;
    return column;
}

static bool are_allocations(inp_columns columns) {
    return inp_column_is_allocation(inp_columns_main(columns));
}

inp_columns inp_columns_shared(inp_columns a, inp_columns b) {
    const inp_columns counts = INP_COLUMN_BIT(INP_COLUMN_SAMPLES);
    if (are_allocations(a) != are_allocations(b)) return 0;
    return (a & b) == counts && a != counts && b != counts ? 0 : a & b;
}
