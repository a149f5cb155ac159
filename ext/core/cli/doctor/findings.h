/* What `inprof doctor` has found, as text. Context: anywhere but a signal handler. */
#ifndef INP_CLI_DOCTOR_FINDINGS_H
#define INP_CLI_DOCTOR_FINDINGS_H

#include "report/text/writer.h"

/* Only the last means that profiling cannot work. */
typedef enum inp_verdict { INP_FINE, INP_ABSENT, INP_LIMITED, INP_BROKEN } inp_verdict;

typedef struct inp_findings {
    inp_text_writer writer;
    unsigned counts[INP_BROKEN + 1];
} inp_findings;

void inp_found(inp_findings *findings, inp_verdict verdict, const char *subject, const char *format,
               ...) __attribute__((format(printf, 4, 5)));

/* For the last finding. */
void inp_found_remedy(inp_findings *findings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* doctor_system.c: the timers, native frames, the temporary directory and `attach`. */
void inp_examine_system(inp_findings *findings);

/* doctor_trials.c: the interpreters, and the self-tests. A path that is NULL is looked for. */
void inp_examine_languages(inp_findings *findings, const char *python, const char *ruby);

#endif
