/* Reads one recording into a profile, and warns there of what it has to skip.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_RECORDING_READER_H
#define INP_FORMATS_RECORDING_READER_H

#include "formats/duplicates.h"
#include "recording/block_reader.h"
#include "recording/clock_steps.h"
#include "symbols/symbols.h"

/* This is the format of the message for a file of an unknown kind. It takes the name. */
#define INP_NOT_A_PROFILE "%s is not a profile: inprof reads its recordings, pprof and folded text"

/* This says what to read of each file, and into which profile. */
typedef struct inp_reading {
    inprof_profile *profile;
    inp_symbols *symbols;         /* If it is NULL, symbols are looked up anew for each file. */
    inp_duplicates *copies;       /* Unless it is NULL, it keeps samples from counting twice. */
    inp_clock_steps *clock_steps; /* Unless it is NULL, it keeps processes on one timeline. */
    int64_t since, until;         /* The range includes both of these times. */
    const inp_table *tree;        /* Unless it is NULL, only processes with these ids are read. */
    const inp_table *passed_over; /* Unless it is NULL, processes with these ids are not read. */
    bool recordings_only;
    bool processes_only; /* This is a first pass, to learn who descends from whom. */
} inp_reading;

/* Reads a recording, which messages call `name`. Fails if it is none, or one that this release
 * cannot read. */
bool inp_read_recording(const inp_reading *reading, inp_block_reader *blocks, const char *name,
                        inprof_error *error);

#endif
