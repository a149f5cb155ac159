/* What `inprof run` says when it has finished. Context: anywhere but a signal handler. */
#ifndef INP_CLI_SAMPLING_RUN_SUMMARY_H
#define INP_CLI_SAMPLING_RUN_SUMMARY_H

#include "tree/tree.h"
#include "tree/unsampled.h"

/* Logs what was written. `output` is as the user wrote it. `command_cpu` is in nanoseconds, or 0 if
 * it is not known. */
void inp_run_summarize(const inprof_profile *profile, const char *output,
                       const inp_unsampled *missed, uint64_t command_cpu);

/* Logs what was written to an output that other processes will add to. `rest` is a line that names
 * them. */
void inp_run_summarize_so_far(const inprof_profile *profile, const char *output,
                              const inp_unsampled *missed, const char *rest);

#endif
