/* What `inprof doctor` has found, as text. Context: anywhere but a signal handler. */
#ifndef INP_CLI_DOCTOR_FINDINGS_H
#define INP_CLI_DOCTOR_FINDINGS_H

#include "report/text/writer.h"

/* A verdict grades one finding. */
typedef enum inp_verdict {
    INP_FINE,
    INP_ABSENT,  /* It is not installed, which is no fault. */
    INP_LIMITED, /* Profiling works, but not in every way. */
    INP_BROKEN   /* Profiling cannot work. */
} inp_verdict;

/* This holds the text of the findings so far, and a count for each verdict. */
typedef struct inp_findings {
    inp_text_writer writer;
    unsigned counts[INP_BROKEN + 1];
} inp_findings;

/* Writes one finding, and counts its verdict. */
void inp_found(inp_findings *findings, inp_verdict verdict, const char *subject, const char *format,
               ...) __attribute__((format(printf, 4, 5)));

/* Writes how to mend the last finding. */
void inp_found_remedy(inp_findings *findings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Checks the timers, native frames, the temporary directory, `run` and `attach`. */
void inp_examine_system(inp_findings *findings);

/* Checks the interpreters, and runs the self-tests. It searches for an interpreter whose path is
 * NULL. */
void inp_examine_languages(inp_findings *findings, const char *python, const char *ruby);

#endif
