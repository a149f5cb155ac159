#include "diff/comparison.h"

const char *const inp_basis_names[INP_BASIS_COUNT] = {
    [INP_PER_RUN] = "run", [INP_PER_SECOND] = "second", [INP_PER_TOTAL] = "total"};

const char *const inp_side_keys[INP_SIDES] = {"before", "after"};
