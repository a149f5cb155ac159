/* Maps the sample types of a pprof file onto inprof's. Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_PPROF_TYPES_H
#define INP_FORMATS_PPROF_TYPES_H

#include "formats/pprof/tables.h"

/* This is what one of a file's sample types means. */
typedef struct inp_pprof_meaning {
    inp_sample_type type;
    int64_t scale; /* It converts to the type's unit, and is 0 if the type is left out. */
} inp_pprof_meaning;

/* This is what a file's sample types and period mean. */
typedef struct inp_pprof_types {
    inp_pprof_meaning of[INP_MOST_PPROF_TYPES];
    inp_sample_type period_type;
    int64_t period; /* It is in nanoseconds, and 0 unless it is a time. */
} inp_pprof_types;

/* Sets the import's types, and warns of those that are left out. Fails if all are. */
bool inp_pprof_choose_types(const inp_pprof *file, inp_pprof_types *types, inprof_error *error);

/* Adds the time, the counts and the rate that the period tells. The import must have every sample.
 */
void inp_pprof_apply_period(const inp_pprof_types *types, inp_import *import);

/* Multiplies two amounts, which must not be negative. The product stops at INT64_MAX. */
static inline int64_t inp_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

#endif
