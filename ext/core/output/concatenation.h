/* Makes an output file that is a recording by joining its parts, of which it decodes none.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_CONCATENATION_H
#define INP_OUTPUT_CONCATENATION_H

#include "output/output.h"
#include "profile/stats.h"

/* This is what the writer of an output file knows beyond what the processes have recorded. */
typedef struct inp_final_facts {
    uint64_t unsampled; /* This many processes of the tree could not be sampled. */
    pid_t root_pid;     /* The process with this pid has recorded an earlier such count. */
    inp_ending ending;  /* Unless it is 0, this is how all the processes' sampling ended. */
    bool is_last;       /* Nobody records any more, and the parts are about to be removed. */
} inp_final_facts;

/* These are the results of a concatenation. The parts stay readable after each. */
typedef enum inp_concatenation_result {
    INP_CONCATENATED,
    INP_CONCATENATION_FAILED, /* The error says why. */
    INP_CONCATENATION_UNFIT   /* Only a reader can tell what to make of these parts. */
} inp_concatenation_result;

/* Replaces the output's file, by the rules of files/replacement.h. The last writer does not copy a
 * large segment that is on the same file system: it appends the other parts to that one. */
inp_concatenation_result inp_output_concatenate(const inp_output *output,
                                                const inp_final_facts *facts, inprof_error *error);

#endif
