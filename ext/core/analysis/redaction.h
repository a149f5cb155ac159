/* A profile without some of its tags, to be saved. Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_REDACTION_H
#define INP_ANALYSIS_REDACTION_H

#include "profile/model.h"

/* The value of this option is a key to drop. It may be given any number of times. */
#define INP_DROP_TAG "drop-tag"

/* A redaction is a profile without some tags. It must not be moved. */
typedef struct inp_redaction {
    /* This borrows most of the original, and still has its strings. So it is only for the writers,
     * which write nothing but what samples and processes refer to. */
    inprof_profile profile;
    inp_table values; /* These are the values that were dropped. */
} inp_redaction;

/* Drops the keys that `options` name, and ignores other options. Returns false if memory ran out.
 * Free the redaction either way, and before the original. */
bool inp_redaction_make(inp_redaction *redaction, const inprof_profile *original,
                        const inprof_option *options, size_t count);

/* Frees what the redaction does not borrow. */
void inp_redaction_free(inp_redaction *redaction);

/* Returns whether any sample or process of the profile has the key. */
bool inp_redaction_finds(const inprof_profile *profile, const char *key);

#endif
