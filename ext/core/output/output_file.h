/* Turns what a process tree has recorded into the output file.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_OUTPUT_FILE_H
#define INP_OUTPUT_OUTPUT_FILE_H

#include "output/concatenation.h"

/* Returns whether the file is made from a profile that has single samples. */
bool inp_output_needs_samples(const inp_output *output);

/* Adds those facts to a profile of the whole directory. */
void inp_final_facts_apply(const inp_final_facts *facts, inprof_profile *profile);

/* These are the results of writing the output file. */
typedef enum inp_write_result {
    INP_WRITTEN,
    INP_NOTHING_TO_WRITE, /* The recording has been removed, which has been logged. */
    INP_CANNOT_READ,      /* The error says why. */
    INP_CANNOT_WRITE      /* The cause has been logged. */
} inp_write_result;

/* Writes the file from all that the directory holds, and leaves the directory readable. A recording
 * is concatenated, and any other format is rendered. `whole` is NULL, or a profile of the whole
 * directory that has the facts, which saves loading it again. */
inp_write_result inp_output_write(const inp_output *output, const inp_final_facts *facts,
                                  const inprof_profile *whole, inprof_error *error);

#endif
