/* A profile without some of its tags, to be saved. Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_REDACTION_H
#define INP_ANALYSIS_REDACTION_H

#include "profile/model.h"

/* The name of the option whose value is a key to drop. It may come any number of times. */
#define INP_DROP_TAG "drop-tag"

/* `profile` borrows most of the original, whose strings it still has. So it serves the writers
 * alone, which write only what samples and processes refer to. It points into this struct. */
typedef struct inp_redaction {
    inprof_profile profile;
    inp_table values; /* that were dropped */
} inp_redaction;

/* Drops the keys that `options` name, and ignores other options. Returns false if memory ran out.
 * Free the redaction either way, and before the original. */
bool inp_redaction_make(inp_redaction *redaction, const inprof_profile *original,
                        const inprof_option *options, size_t count);
void inp_redaction_free(inp_redaction *redaction);

/* Tells whether any sample or process of the profile has the key. */
bool inp_redaction_finds(const inprof_profile *profile, const char *key);

#endif
