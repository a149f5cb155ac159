/* Reads one recording into a profile, and warns there of what it has to skip.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_RECORDING_READER_H
#define INP_FORMATS_RECORDING_READER_H

#include "formats/duplicates.h"
#include "recording/block_reader.h"
#include "recording/clock_steps.h"
#include "symbols/symbols.h"

/* Takes the name of a file. */
#define INP_NOT_A_PROFILE "%s is not a profile: inprof reads its recordings, pprof and folded text"

typedef struct inp_reading {
    inprof_profile *profile;
    inp_symbols *symbols;         /* NULL to have them looked up for each file anew */
    inp_duplicates *copies;       /* unless NULL, it keeps samples from counting twice */
    inp_clock_steps *clock_steps; /* unless NULL, it keeps processes on one timeline */
    int64_t since, until;         /* both are included */
    const inp_table *tree;        /* unless NULL, the ids of the only processes to read */
    const inp_table *passed_over; /* unless NULL, the ids of processes not to read */
    bool recordings_only;
    bool processes_only; /* a first pass, to learn who descends from whom */
} inp_reading;

/* `name` is for messages. Fails if this is no recording, or one that this release cannot read. */
bool inp_read_recording(const inp_reading *reading, inp_block_reader *blocks, const char *name,
                        inprof_error *error);

#endif
