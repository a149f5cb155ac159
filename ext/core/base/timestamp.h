/* Points in time as ISO 8601 text. Context: anywhere but a signal handler. */
#ifndef INP_BASE_TIMESTAMP_H
#define INP_BASE_TIMESTAMP_H

#include "inprof/common.h"

/* A date, perhaps with a time, perhaps with a zone. Without a zone it is local time. Or else
 * seconds since the Unix epoch, which have ten digits. */
bool inp_timestamp_parse(const char *text, int64_t *microseconds);

typedef struct inp_timestamp {
    char text[48];
} inp_timestamp;

/* In UTC, to the millisecond. */
inp_timestamp inp_timestamp_of(int64_t microseconds);

#endif
