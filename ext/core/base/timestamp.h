/* Points in time as ISO 8601 text. Context: anywhere but a signal handler. */
#ifndef INP_BASE_TIMESTAMP_H
#define INP_BASE_TIMESTAMP_H

#include "inprof/common.h"

/* Parses a date, which may have a time and a zone, or ten digits of seconds since the Unix epoch.
 * Without a zone it is local time. */
bool inp_timestamp_parse(const char *text, int64_t *microseconds);

/* This is a date and a time of day in UTC. Months and days count from 1. */
typedef struct inp_utc_time {
    int year, month, day, hour, minute, second;
} inp_utc_time;

/* Converts seconds since the Unix epoch, and takes an earlier time for the epoch. gmtime_r would
 * take the lock on the time zone, which a forked child may have inherited locked. */
inp_utc_time inp_utc_time_of(int64_t seconds);

/* This holds a formatted time, so that a function can return one by value. */
typedef struct inp_timestamp {
    char text[96];
} inp_timestamp;

/* Formats microseconds since the Unix epoch in UTC, to the millisecond. */
inp_timestamp inp_timestamp_of(int64_t microseconds);

#endif
