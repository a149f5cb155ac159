/* Pyroscope's limits on labels. The server makes a series of each distinct set of labels, so this
 * turns a sample's labels into ones that it accepts, and bounds their number. Context: anywhere but
 * a signal handler; one thread at a time for each inp_series. */
#ifndef INP_PUSH_PYROSCOPE_SERIES_H
#define INP_PUSH_PYROSCOPE_SERIES_H

#include "profile/model.h"

/* This remembers the labels that have been pushed within an hour. Set `asked_for`, and zero the
 * rest. */
typedef struct inp_series {
    const char *asked_for;   /* This is `labels` of inp_destination. */
    int64_t began;           /* The hour began then, in microseconds since the Unix epoch. */
    inp_table keys;          /* This has a hash of each key. */
    inp_buffer value_counts; /* This has the uint32_t number of values of each of `keys`. */
    inp_table values;        /* This has a hash of each key with its value. */
    inp_table sets;          /* This has a hash of each set of labels. */
    inp_table warnings;      /* This has the topic of each warning that has been logged. */
} inp_series;

/* Forgets the labels if the hour is over at `time`, since the server forgets them too. */
void inp_series_set_time(inp_series *series, int64_t time);

/* Adds a tag set with the labels to push for a site to the profile, and returns its index. */
uint32_t inp_series_of(inp_series *series, inprof_profile *profile, uint32_t site);

/* Frees what `series` holds. */
void inp_series_free(inp_series *series);

#endif
