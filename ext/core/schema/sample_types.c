#include "schema/sample_types.h"

const inp_type_info inp_type_infos[INP_TYPE_COUNT] = {
    [INP_TYPE_SAMPLES] = {"samples", "count", "samples"},
    [INP_TYPE_CPU] = {"cpu", "nanoseconds", "CPU time"},
    [INP_TYPE_WALL] = {"wall", "nanoseconds", "wall time"},
    [INP_TYPE_AWAIT] = {"await", "nanoseconds", "await time"},
    [INP_TYPE_ALLOC_OBJECTS] = {"alloc_objects", "count", "allocations"},
    [INP_TYPE_ALLOC_SPACE] = {"alloc_space", "bytes", "allocated bytes"},
};

inp_sample_type inp_type_set_main(inp_type_set columns) {
    if (inp_type_set_have(columns, INP_TYPE_WALL)) return INP_TYPE_WALL;
    inp_sample_type column = INP_TYPE_COUNT - 1;
    while (column > INP_TYPE_SAMPLES && !inp_type_set_have(columns, column))
        column--;
    return column;
}

static bool are_allocations(inp_type_set columns) {
    return inp_type_is_allocation(inp_type_set_main(columns));
}

inp_type_set inp_type_set_shared(inp_type_set a, inp_type_set b) {
    const inp_type_set counts = INP_TYPE_BIT(INP_TYPE_SAMPLES);
    if (are_allocations(a) != are_allocations(b)) return 0;
    return (a & b) == counts && a != counts && b != counts ? 0 : a & b;
}
