/* Turns a sample's labels into those of a series that the server accepts, and keeps their number in
 * bounds. Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_PUSH_PYROSCOPE_SERIES_H
#define INP_PUSH_PYROSCOPE_SERIES_H

#include "profile/model.h"

/* Set `asked_for`, as in inp_destination, and zero the rest. */
typedef struct inp_series {
    const char *asked_for;
    int64_t began; /* the hour for which these hold, in microseconds since the Unix epoch */
    inp_table keys;
    inp_buffer value_counts; /* uint32_t, for each key */
    inp_table values;        /* hashes of a key with its value */
    inp_table sets;          /* hashes */
    inp_table warnings;      /* those that have been given */
} inp_series;

/* Forgets what is over an hour old, as the server does. */
void inp_series_set_time(inp_series *series, int64_t time);

/* Gives a tag set, which it adds to the profile. */
uint32_t inp_series_of(inp_series *series, inprof_profile *profile, uint32_t site);

void inp_series_free(inp_series *series);

#endif
