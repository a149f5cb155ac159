/* Maps the sample types of a pprof file onto columns. Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_PPROF_TYPES_H
#define INP_FORMATS_PPROF_TYPES_H

#include "formats/pprof/tables.h"

typedef struct inp_pprof_meaning {
    inp_sample_type column;
    int64_t scale; /* into the column's unit; 0 if the type is left out */
} inp_pprof_meaning;

typedef struct inp_pprof_types {
    inp_pprof_meaning of[INP_MOST_PPROF_TYPES];
    inp_sample_type period_column;
    int64_t period; /* nanoseconds; 0 unless it is a time */
} inp_pprof_types;

/* Sets the import's columns, and warns of the types that are left out. Fails if all are. */
bool inp_pprof_choose_types(const inp_pprof *file, inp_pprof_types *types, inprof_error *error);

/* Once the import has every sample: adds the time, the counts and the rate that the period tells.
 */
void inp_pprof_apply_period(const inp_pprof_types *types, inp_import *import);

/* Stops at INT64_MAX. Neither may be negative. */
static inline int64_t inp_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

#endif
